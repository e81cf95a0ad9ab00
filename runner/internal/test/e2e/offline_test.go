package e2e

import (
	"testing"

	"agent-runner/runner/internal/test/rig"
)

func TestAnOfflineViewKeepsItsEntriesAndItsAge(t *testing.T) {
	t.Parallel()
	w := rig.NewBoard(t, "")
	claude := w.Host("Claude")
	w.SendSteps("`true`")
	claude.Run(0, "status")
	w.Proxy.Down()
	claude.Configure(`retry_for = "0s"`)
	first, second := claude.JSON(0, "status"), claude.JSON(0, "status")
	equal(t, "offline", first.Offline && second.Offline, true)
	equal(t, "the entry", only(t, second).ID, only(t, first).ID)
	equal(t, "last seen", second.Seen.String(), first.Seen.String())
}
