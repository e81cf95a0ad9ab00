package setup

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"path/filepath"

	"agent-runner/cmd/runner/internal/mcp"
)

//go:embed SKILL.md
var skillText []byte

const sealStart = "\n<!-- Written by runner setup: "

// sealed ends a text with its checksum, by which any version of the runner can tell that nobody has edited it.
func sealed(text []byte) []byte {
	return fmt.Appendf(bytes.Clone(text), "%s%.6x -->\n", sealStart, sha256.Sum256(text))
}

func isSealed(file []byte) bool {
	text, _, _ := bytes.Cut(file, []byte(sealStart))
	return bytes.Equal(file, sealed(text))
}

func (r Request) skill(dir string) part {
	return func() (change, error) {
		c := change{part: "skill", path: filepath.Join(dir, mcp.Name, "SKILL.md")}
		before, err := read(c.path)
		edited := before != nil && !isSealed(before)
		switch {
		case edited && r.Remove:
			c.byHand = fmt.Sprintf("Delete %s, unless you want to keep the edits that it has.\n", c.path)
		case edited: // it is the user's now
		case r.Remove:
			c.apply = r.rewrite(c.path, before, nil)
		default:
			c.apply = r.rewrite(c.path, before, sealed(skillText))
		}
		return c, err
	}
}
