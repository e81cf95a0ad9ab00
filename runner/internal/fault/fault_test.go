package fault

import (
	"errors"
	"fmt"
	"testing"
)

func TestOfFindsAWrappedFault(t *testing.T) {
	got := Of(fmt.Errorf("while reading: %w", RejectAt("a.md", 3, "broken", "mend it")))
	if want := (Error{Kind: Invalid, Reason: "a.md:3: broken", Hint: "mend it"}); *got != want {
		t.Errorf("got %#v", got)
	}
}

func TestAnyOtherErrorBlocksTheHost(t *testing.T) {
	if got := Of(errors.New("disk full")); got.Kind != Blocked || got.Cause != "host" || got.Error() != "disk full" || got.Hint == "" {
		t.Errorf("got %#v", got)
	}
}
