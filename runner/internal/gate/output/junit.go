package output

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// testCase leaves out flakyFailure and rerunFailure, which are earlier tries.
type testCase struct {
	Name     string    `xml:"name,attr"`
	Class    string    `xml:"classname,attr"`
	Failures []problem `xml:"failure"`
	Errors   []problem `xml:"error"`
	Skipped  *struct{} `xml:"skipped"`
}

type problem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit reads a JUnit XML report. It counts the cases, at any depth, since the writers' own sums disagree.
// A report that breaks off gives a partial count, and the failures up to there.
func JUnit(text []byte, redact func(string) string) Report {
	var report Report
	var failures Failures
	admitted := false
	decoder := xml.NewDecoder(bytes.NewReader(bytes.Map(legible, text)))
	// Another encoding can spoil a name, but not the count.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	for {
		token, err := decoder.Token()
		if err != nil {
			report.Tests.Partial = !errors.Is(err, io.EOF) || report.Tests.Runs == 0
			break
		}
		start, _ := token.(xml.StartElement)
		switch start.Name.Local {
		case "testsuites", "testsuite":
			report.Tests.Runs = 1
			admitted = admitted || slices.ContainsFunc(start.Attr, countsFailures)
		case "testcase":
			var test testCase
			if decoder.DecodeElement(&test, &start) == nil { // the next token repeats an error
				test.addTo(&report.Tests, &failures, redact)
			}
		}
	}
	report.Red = report.Tests.Failed > 0
	report.NoteFailures(failures)
	if admitted && report.Tests.Failed+report.Tests.Ignored == 0 { // as when a suite cannot be loaded
		report.Red, report.Tests.Partial = true, true
		report.Note("the junit file counts failures, and names none that can be read", nil)
	}
	return report
}

// legible drops the control characters that XML forbids, and that coloured output brings all the same.
func legible(r rune) rune {
	if r < ' ' && r != '\t' && r != '\n' && r != '\r' {
		return -1
	}
	return r
}

func countsFailures(attr xml.Attr) bool {
	count, _ := strconv.Atoi(attr.Value)
	return count > 0 && (attr.Name.Local == "failures" || attr.Name.Local == "errors")
}

func (c testCase) addTo(tests *Tally, failures *Failures, redact func(string) string) {
	problems := slices.Concat(c.Failures, c.Errors)
	switch {
	case c.Skipped != nil: // Node gives a test that is still to do both marks
		tests.Ignored++
	case len(problems) == 0:
		tests.Passed++
	default:
		tests.Failed++
		name := redact(strings.Join(strings.Fields(fmt.Sprint(c.Class, " ", c.Name)), " "))
		failures.Names.Add(name)
		failures.Explain(name, problems[0].lines(redact))
	}
}

func (p problem) lines(redact func(string) string) []string {
	text := cmp.Or(strings.TrimSpace(p.Text), p.Message)
	if !strings.Contains(text, p.Message) {
		text = p.Message + "\n" + text
	}
	lines := strings.FieldsFunc(redact(text), func(r rune) bool { return r == '\n' })
	return lines[:min(len(lines), MessageLines)]
}
