// Package environ reads and changes a list of NAME=value pairs, which need not be this process's environment.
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

// Unset returns a copy of env without name.
func Unset(env []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

// Set returns a copy of env in which name has only this value.
func Set(env []string, name, value string) []string {
	return append(Unset(env, name), name+"="+value)
}
