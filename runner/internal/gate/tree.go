package gate

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"agent-runner/runner/internal/git"
)

const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

// maxHashed spares every run the reading of, say, a disk image. Size and time speak for a larger file.
const maxHashed = 32 << 20

// blob is a file as git would commit it, so committing a tree does not make it another.
type blob struct{ mode, hash string }

// tree is the working tree as it really is, by path from the root.
type tree map[string]blob

func (g *Gate) readTree(ctx context.Context) (tree, error) {
	files := tree{}
	if err := files.read(ctx, g.config.Git, ""); err != nil {
		return nil, err
	}
	for _, name := range g.config.Ignore {
		delete(files, path.Clean(name))
	}
	return files, nil
}

// read adds a repository. The index speaks for files that git finds unchanged, and only the others are read.
func (t tree) read(ctx context.Context, repo git.Client, prefix string) error {
	index, status, err := listFiles(ctx, repo)
	if err != nil {
		return err
	}
	unsure, hashSize := changedPaths(repo.Dir, status), 0
	for _, entry := range index {
		about, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(about) // tag, mode, hash, stage
		if len(fields) != 4 {
			return fmt.Errorf("cannot read %q from git ls-files", entry)
		}
		t[prefix+name], hashSize = blob{mode: fields[1], hash: fields[2]}, len(fields[2])
		// Git has been told not to look at a file with another tag.
		if fields[0] != "H" || fields[1] == modeSubmodule {
			unsure = append(unsure, name)
		}
	}
	for _, name := range unsure {
		if err := t.readPath(ctx, repo, prefix, name, hashSize); err != nil {
			return err
		}
	}
	return nil
}

func listFiles(ctx context.Context, repo git.Client) (index, status []string, err error) {
	var listed, changed string
	var listErr error
	var both sync.WaitGroup
	both.Go(func() { listed, listErr = repo.Run(ctx, "ls-files", "-z", "--stage", "-v") })
	// With "matching", git names an ignored directory without walking it.
	changed, err = repo.Run(ctx, "-c", "core.fileMode=true", "status", "--porcelain=v1", "-z", "--no-renames",
		"--untracked-files=all", "--ignored=matching", "--ignore-submodules=all")
	both.Wait()
	isNul := func(r rune) bool { return r == 0 }
	return strings.FieldsFunc(listed, isNul), strings.FieldsFunc(changed, isNul), errors.Join(listErr, err)
}

// changedPaths picks from git's status the paths that a build may read.
func changedPaths(root string, status []string) []string {
	var names []string
	output := outputDirs{root: root, known: map[string]bool{".": false, "target": true}}
	for _, entry := range status {
		state, name := entry[:min(2, len(entry))], entry[min(3, len(entry)):]
		if state == "!!" && !isBuildInput(name) || (state == "??" || state == "!!") && output.holds(path.Dir(name)) {
			continue
		}
		names = append(names, strings.TrimSuffix(name, "/"))
	}
	return names
}

// isBuildInput picks the ignored files that count. The others are logs, editors' files and the like.
func isBuildInput(name string) bool {
	return slices.Contains([]string{".rs", ".toml", ".env"}, path.Ext(name)) || path.Base(name) == lockFile
}

// outputDirs recognises target directories that nobody told git to ignore.
type outputDirs struct {
	root  string
	known map[string]bool
}

func (o outputDirs) holds(dir string) bool {
	is, ok := o.known[dir]
	if !ok {
		is = o.holds(path.Dir(dir)) || exists(filepath.Join(o.root, dir, "CACHEDIR.TAG"))
		o.known[dir] = is
	}
	return is
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (t tree) readPath(ctx context.Context, repo git.Client, prefix, name string, hashSize int) error {
	full := filepath.Join(repo.Dir, name)
	delete(t, prefix+name)
	info, err := os.Lstat(full)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return nil
	case err != nil:
		return err
	case info.IsDir() && exists(filepath.Join(full, ".git")):
		repo.Dir = full
		return t.read(ctx, repo, prefix+name+"/")
	case info.Mode().IsRegular() || info.Mode().Type() == fs.ModeSymlink:
		t[prefix+name], err = readBlob(full, info, hashSize)
	}
	return err
}

func readBlob(path string, info fs.FileInfo, hashSize int) (blob, error) {
	if info.Size() > maxHashed {
		return blob{mode: info.Mode().String(), hash: fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())}, nil
	}
	hash := sha1.New()
	if hashSize == hex.EncodedLen(sha256.Size) {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", info.Size())
	if info.Mode().Type() == fs.ModeSymlink {
		target, err := os.Readlink(path)
		hash.Write([]byte(target))
		return blob{mode: modeLink, hash: hex.EncodeToString(hash.Sum(nil))}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return blob{}, err
	}
	defer file.Close()
	_, err = io.Copy(hash, file)
	read := blob{mode: modeFile, hash: hex.EncodeToString(hash.Sum(nil))}
	if info.Mode()&0o100 != 0 {
		read.mode = modeExecutable
	}
	return read, err
}
