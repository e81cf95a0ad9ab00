package handoff

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"agent-runner/runner/internal/git"
)

var (
	htmlComment = regexp.MustCompile(`(?s)<!--.*?-->`)
	emphasis    = regexp.MustCompile("[*`\\\\]|\\b_+|_+\\b")
	timestamp   = regexp.MustCompile(`(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[Tt _,]+(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?(?: ?([+-])(\d\d):?(\d\d))?)?`)
	timeUnit    = regexp.MustCompile(`(?i)^(\d+(?:\.\d+)?) ?(milliseconds?|ms|seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d)[ ,]*`)
	stepSuffix  = regexp.MustCompile(`(?i)^(\(?(per|for each|each|a) step\)?|each|\(.*\))?\.?$`)
	pathItem    = regexp.MustCompile("`([^`]+)`|\\[[^\\]]*\\]\\(([^)]+)\\)")
	aside       = regexp.MustCompile(`\([^()]*\)([^\S\n]*(,|;|$|\n))|\s[–—-]\s[^\n]*`)
	commitValue = regexp.MustCompile(`\b[0-9a-f]{7,64}\b`)
	testsValue  = regexp.MustCompile(`(?i)(\d[\d,]*) tests?`)
	cratesValue = regexp.MustCompile(`(?i)(\d+) crates?`)
)

// plain returns a short value without markup, on one line.
func plain(value string) string {
	return strings.Join(strings.Fields(emphasis.ReplaceAllString(htmlComment.ReplaceAllString(value, ""), "")), " ")
}

// headingTime reads a year-first date, with or without a time. Without a zone it is UTC.
func headingTime(text string) (time.Time, bool) {
	m := timestamp.FindStringSubmatch(text)
	if m == nil {
		return time.Time{}, false
	}
	n := func(i int) int { value, _ := strconv.Atoi(m[i]); return value }
	offset := time.Duration(n(8))*time.Hour + time.Duration(n(9))*time.Minute
	if m[7] == "+" {
		offset = -offset
	}
	return time.Date(n(1), time.Month(n(2)), n(3), n(4), n(5), n(6), 0, time.UTC).Add(offset), true
}

// ParseDuration reads a positive length of time, such as "2h30m", "90 minutes" or "30d".
func ParseDuration(text string) (time.Duration, bool) {
	units := map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour}
	var total time.Duration
	for m := timeUnit.FindStringSubmatch(text); m != nil; m = timeUnit.FindStringSubmatch(text) {
		name := strings.ToLower(m[2])
		unit := units[name[0]]
		if name == "ms" || strings.HasPrefix(name, "milli") {
			unit = time.Millisecond
		}
		amount, _ := strconv.ParseFloat(m[1], 64)
		total += time.Duration(min(amount*float64(unit), float64(1<<60)))
		text = text[len(m[0]):]
	}
	if total <= 0 || !stepSuffix.MatchString(text) {
		return 0, false
	}
	return total, true
}

// Paths reads a field that lists files: in code spans, as links, or separated by commas or lines.
func (e *Entry) Paths(name FieldName) []string {
	var paths []string
	for line := range strings.Lines(htmlComment.ReplaceAllString(e.Text(name), "")) {
		line = line[len(listMarker.FindString(line)):]
		if marked := markedPaths(line); marked != nil {
			paths = append(paths, marked...)
			continue
		}
		for item := range strings.FieldsFuncSeq(aside.ReplaceAllString(line, "$2"), func(r rune) bool { return r == ',' || r == ';' }) {
			item = strings.TrimPrefix(strings.TrimSpace(item), "and ")
			if word := strings.ToLower(strings.Trim(item, ".`–—-")); word != "" && word != "none" && word != "n/a" {
				paths = append(paths, item)
			}
		}
	}
	return paths
}

// markedPaths returns a line's code spans and links, but for those in a remark about a path.
func markedPaths(line string) []string {
	var paths []string
	depth, from := 0, 0
	for _, at := range pathItem.FindAllStringSubmatchIndex(line, -1) {
		between := line[from:at[0]]
		depth += strings.Count(between, "(") - strings.Count(between, ")")
		if from = at[1]; depth > 0 && paths != nil {
			continue
		}
		paths = append(paths, strings.TrimSpace(line[max(at[2], at[4]):max(at[3], at[5])]))
	}
	return paths
}

// Baseline is a commit and what the gate counted on it. A nil count is unknown.
type Baseline struct {
	Commit git.Hash `json:"commit"`
	Tests  *int     `json:"tests,omitempty"`
	Crates *int     `json:"crates,omitempty"`
}

// Baseline returns the sender's baseline, or nil.
func (e *Entry) Baseline() *Baseline { return readBaseline(e.Text(BaselineField)) }

func readBaseline(text string) *Baseline {
	text = plain(text)
	count := func(pattern *regexp.Regexp) *int {
		if m := pattern.FindStringSubmatch(text); m != nil {
			if n, err := strconv.Atoi(strings.ReplaceAll(m[1], ",", "")); err == nil {
				return &n
			}
		}
		return nil
	}
	baseline := Baseline{Commit: git.Hash(commitValue.FindString(text)), Tests: count(testsValue), Crates: count(cratesValue)}
	if baseline == (Baseline{}) {
		return nil
	}
	return &baseline
}
