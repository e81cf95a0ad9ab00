// Package environ reads a list of NAME=value pairs, which need not be this process's environment.
package environ

import (
	"slices"
	"strings"
)

// Get returns the last value that env gives name, as that is the one a process gets.
func Get(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}
