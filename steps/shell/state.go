package shell

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// stateFile is in gob, as values need not be UTF-8, which JSON would mend.
const stateFile = "state"

// state is what steps have changed in their shell. What they left alone comes from the present environment.
type state struct {
	Dir       string
	Umask     string
	Variables map[string]variable
	// Functions holds each definition that sh has seen, and BashFunctions all that bash printed.
	Functions     map[string]string
	BashFunctions string
}

type variable struct {
	Value    string
	Exported bool
	Unset    bool
	// Declaration is how bash restores an array, or a variable with attributes.
	Declaration string
}

func loadState(dir string) (saved state, err error) {
	data, err := os.ReadFile(filepath.Join(dir, stateFile))
	if errors.Is(err, fs.ErrNotExist) {
		return state{}, nil
	}
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&saved)
	}
	return saved, err
}

func (s state) save(dir string) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(s); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, stateFile), data.Bytes(), 0o600, renameio.WithTempDir(dir))
}

func (s state) equal(other state) bool {
	return s.Dir == other.Dir && s.Umask == other.Umask && s.BashFunctions == other.BashFunctions &&
		maps.Equal(s.Variables, other.Variables) && maps.Equal(s.Functions, other.Functions)
}

// with returns s, plus what changed between two snapshots.
func (s state) with(before, after snapshot) state {
	if after.dir != before.dir {
		s.Dir = after.dir
	}
	if after.umask != before.umask {
		s.Umask = after.umask
	}
	s.Variables, s.Functions = cloned(s.Variables), cloned(s.Functions)
	for name, v := range after.variables {
		if old, ok := before.variables[name]; !ok || old != v {
			s.Variables[name] = v
		}
	}
	for name := range before.variables {
		if _, ok := after.variables[name]; !ok {
			s.Variables[name] = variable{Unset: true}
		}
	}
	return s
}

// script returns the commands that bring a new shell to this state, apart from its directory.
func (s state) script(bash bool) string {
	var text strings.Builder
	for name, v := range sorted(s.Variables) {
		fmt.Fprintf(&text, "unset -v %s\n", name)
		switch {
		case v.Unset:
		case v.Declaration != "" && bash:
			fmt.Fprintln(&text, v.Declaration)
		case v.Exported:
			fmt.Fprintf(&text, "export %s=%s\n", name, quote(v.Value))
		default:
			fmt.Fprintf(&text, "%s=%s\n", name, quote(v.Value))
		}
	}
	if s.Umask != "" {
		fmt.Fprintln(&text, "umask", s.Umask)
	}
	for _, definition := range sorted(s.Functions) {
		fmt.Fprintln(&text, definition)
	}
	if bash && s.BashFunctions != "" {
		// A function that was defined with extglob on does not parse without it.
		fmt.Fprintf(&text, "shopt -s extglob\n%s\nshopt -u extglob\n", s.BashFunctions)
	}
	return text.String()
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func cloned[V variable | string](m map[string]V) map[string]V {
	clone := make(map[string]V, len(m))
	maps.Copy(clone, m)
	return clone
}

func sorted[V variable | string](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, name := range slices.Sorted(maps.Keys(m)) {
			if !yield(name, m[name]) {
				return
			}
		}
	}
}
