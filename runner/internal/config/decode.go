// Package config reads the repository's and the host's settings.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
)

var (
	byteOrderMark = []byte("\xef\xbb\xbf")
	wrongType     = regexp.MustCompile(`cannot decode TOML (\w+) into .*`)
)

// source is a TOML file, kept so that an error can name its line.
type source struct {
	name string
	text []byte
}

// decode fills target, and returns a warning for each key that it does not know.
func decode[T projectFile | hostFile](src source, target *T) ([]string, error) {
	if bytes.IndexByte(src.text, 0) >= 0 {
		return nil, fault.RejectAt(src.name, 1, "the file is UTF-16 or not text", "save it as UTF-8")
	}
	err := toml.NewDecoder(bytes.NewReader(bytes.TrimPrefix(src.text, byteOrderMark))).DisallowUnknownFields().Decode(target)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var warnings []string
		for _, e := range unknown.Errors {
			line, _ := e.Position()
			warnings = append(warnings, fmt.Sprintf("%s:%d: unknown key %q is ignored", src.name, line, strings.Join(e.Key(), ".")))
		}
		return warnings, nil
	}
	if err == nil {
		return nil, nil
	}
	line := 1
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = syntax.Position()
	}
	reason := wrongType.ReplaceAllString(strings.TrimPrefix(err.Error(), "toml: "), "this key does not take a value of type $1")
	return nil, fault.RejectAt(src.name, line, reason, `mend that line; text and lengths of time go in quotes, as in step_timeout = "2h"`)
}

// invalid is the error for a key whose value makes no sense.
func (src source) invalid(key, value, reason, hint string) error {
	line, setsKey := 0, regexp.MustCompile(`(?i)(^|[\s{,.])`+regexp.QuoteMeta(key)+`\s*=|^\s*\[+`+regexp.QuoteMeta(key)+`\]`)
	for i, text := range strings.Split(string(src.text), "\n") {
		if setsKey.MatchString(text) && (line == 0 || value != "" && strings.Contains(text, value)) {
			line = i + 1
		}
	}
	if value != "" {
		key = fmt.Sprintf("%s = %q", key, value)
	}
	return fault.RejectAt(src.name, max(line, 1), key+": "+reason, hint)
}

func (src source) duration(key, value string, into *time.Duration) error {
	if value == "" {
		return nil
	}
	length, ok := handoff.ParseDuration(value)
	if !ok {
		return src.invalid(key, value, "not a length of time", `write it with a unit, such as "90s", "30m" or "2h"`)
	}
	*into = length
	return nil
}

// Expand replaces a leading ~ with home, and makes a relative path start from dir.
func Expand(path, home, dir string) string {
	switch {
	case path == "" || filepath.IsAbs(path):
		return path
	case path == "~" || strings.HasPrefix(path, "~/"):
		return filepath.Join(home, path[1:])
	}
	return filepath.Join(dir, path)
}
