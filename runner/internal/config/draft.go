package config

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"agent-runner/steps"
)

var tableStart = regexp.MustCompile(`(?m)^[ \t]*\[`)

// Set returns the text of a project file with a top-level key set. Comments and other keys stay as they are.
func Set(text []byte, key, value string) []byte {
	body := bytes.TrimPrefix(text, byteOrderMark)
	head := text[:len(text)-len(body)]
	var parser unstable.Parser
	for parser.Reset(body); parser.NextExpression(); {
		node := parser.Expression()
		if node.Kind == unstable.Table || node.Kind == unstable.ArrayTable {
			break
		}
		if keys := node.Key(); node.Kind == unstable.KeyValue && keys.Next() && strings.EqualFold(string(keys.Node().Data), key) {
			at := node.Value().Raw
			return fmt.Appendf(nil, "%s%s%q%s", head, body[:at.Offset], value, body[at.Offset+at.Length:])
		}
	}
	line := fmt.Sprintf("%s = %q\n", key, value)
	if at := tableStart.FindIndex(body); at != nil && at[0] == 0 {
		line += "\n"
	}
	return fmt.Appendf(nil, "%s%s%s", head, matchLineEnds(text, line), body)
}

// AddAgents returns the text of a project file with more agents in its roster.
func AddAgents(text []byte, agents []steps.Agent) []byte {
	var added strings.Builder
	if len(agents) > 0 && len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		added.WriteString("\n")
	}
	for _, agent := range agents {
		fmt.Fprintf(&added, "\n[[agent]]\nname = %q\n", agent.Name)
		if agent.Host != "" {
			fmt.Fprintf(&added, "host = %q\n", agent.Host)
		}
		if agent.OS != "" {
			fmt.Fprintf(&added, "os = %q\n", agent.OS)
		}
	}
	return append(bytes.Clone(text), matchLineEnds(text, added.String())...)
}

func matchLineEnds(file []byte, added string) string {
	if bytes.Contains(file, []byte("\r\n")) {
		return strings.ReplaceAll(added, "\n", "\r\n")
	}
	return added
}
