package script

import (
	"regexp"
	"strings"
)

// samples are the ways in which documents make up a value. Each may also be a real one, so they only stop a step that a person worded.
var samples = regexp.MustCompile(strings.Join([]string{
	// Brackets that quotes hide from the shell.
	`<[a-z]+([ _-][a-z]+)+>|<[A-Z][A-Z_-]+>|\[[A-Z][a-z]+( [A-Za-z]+)+\]|["' (]\[(description|summary|title|name|message|reason|version)\]|\{\{ ?[A-Za-z_]+ ?\}\}`,
	// Names that stand for a name.
	`\b(feature|feat|fix|bugfix|hotfix|release)/(name|branch|description|topic|version|foo|xyz|x)\b[^\w-]`,
	`\b(branch|feature|package|project|service|container|pod|file|repo|module|test)[-_]name\b[^\w=:/-]`,
	`(?i:\b(your|my)[ -](description|message|feature|branch|app|project|changes|name|repo|service|org|token|key|fix)\b|\bmy(app|project|feature|branch|repo|service)\b)`,
	`[ /:](owner|user|username|org|OWNER|USER|ORG)/(repo|REPO)\b|\bexample\.(com|org|net)\b|\b(abc123\w*|foo\.bar)\b`,
	// Letters that stand for digits.
	`\bv?(X\.Y|x\.y)(\.[Zz])?\b|\b\d+\.\d+\.[XN]\b|\bv\d+\.\d+\.[Xx]\b|[-#/ _](X{3}|N{3}|x{3,})\b|[ /_-]YYYY-?MM`,
	// Dots for what is left out. Go's ./... is not one.
	`["'](\.\.\.|…)["']|\[\w+ \.\.\.\]|\w+=(\.\.\.|…)\s|git add [^&;\n]*/\.\.\.|-m ["'](commit )?(message|msg|description)["']|\bv?1\.2\.3\b`,
	// A variable's name without its dollar, or as PowerShell has it.
	`\$env:\w+| [A-Z]+(_[A-Z]+)*_(ID|NAME|URL|SHA|NUMBER|HASH)( |$)|\bkill( -\w+)? PID\b`,
}, "|"))

// Sample returns the first thing in text that looks like an example of a value, and not the value.
func Sample(text string) string {
	return strings.Trim(samples.FindString(text+" "), " \n\"'(/:")
}
