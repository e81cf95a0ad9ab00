package steps

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/words"
)

// verifies recognises "Verify 4 binaries (daemon, colibri, smoke-agent, tui)".
func verifies(said []prose.Clause, d *draft) verdict {
	if len(said) == 0 || !words.Checks.Opens(opening(said[0])) {
		return verdict{}
	}
	var names []string
	count, subject, loose := 0, false, 0
	for _, c := range said {
		tokens := opening(c)
		subject = subject || words.Binaries.In(tokens)
		for _, token := range tokens.Without(words.Checks, words.Binaries, words.Presence) {
			n, err := strconv.Atoi(token.Key)
			switch before := tokens[:slices.Index(tokens, token)]; {
			case err == nil || words.Numbers[token.Key] > 0:
				count = n + words.Numbers[token.Key]
			case strings.HasSuffix(strings.TrimSuffix(token.Text, "/"), "target/release"):
				subject = true
			case !binaryName(token) || token.Kind == prose.Word && (len(tokens.Without(words.Checks, words.Binaries, words.Presence)) > 1 || predicate(before)):
				return verdict{}
			default:
				subject = subject || strings.Contains(token.Text, "target/release/")
				names = append(names, path.Base(token.Text))
				if token.Kind == prose.Word && len(tokens) > 1 {
					loose++
				}
			}
		}
	}
	// A lone word before "binaries" is more likely an adjective than a name.
	if !subject || len(names) == 1 && loose == 1 && !singular.In(prose.Join(said)) {
		return verdict{}
	}
	d.Binaries, d.Count = names, count
	return verdict{kind: Verify}
}

var (
	singular = prose.NewTable("binary, executable")
	copulas  = prose.NewTable("are, is, were, was, been, have, has")
)

// predicate reports whether a word after these says something about the binaries, rather than naming one.
func predicate(before prose.Tokens) bool { return words.Binaries.In(before) || copulas.In(before) }

func binaryName(token prose.Token) bool {
	name := strings.TrimPrefix(strings.TrimPrefix(token.Text, "./"), "target/release/")
	word := prose.Tokens{token}
	return name != "" && !strings.ContainsAny(name, " /.*<>{}$") && name[0] != '-' && hedge(word) == "" &&
		!qualities.Is(word) && !words.Negations.Is(word)
}

var qualities = prose.NewTable("run, runs, work, works, start, stripped, signed, static, linked, size, sizes, fresh, small, non-empty, manually")
