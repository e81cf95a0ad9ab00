package script

import "regexp"

var sample = regexp.MustCompile(`<[a-z]+([ _-][a-z]+)+>|\[[A-Z][a-z]+( [A-Za-z]+)+\]|\bfeature/name\b`)

// Sample returns the first thing in text that looks like an example of a value, and not the value.
func Sample(text string) string { return sample.FindString(text) }
