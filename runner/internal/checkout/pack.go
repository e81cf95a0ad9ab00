package checkout

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"io"

	"github.com/go-git/go-git/v5/plumbing"

	"agent-runner/runner/internal/git"
)

// pack gathers new objects, so that one git process stores them all. go-git's encoder knows only SHA-1.
type pack struct {
	newHash func() hash.Hash
	count   uint32
	body    bytes.Buffer
	// deflate only frames the data, which git compresses as it stores it.
	deflate *zlib.Writer
}

func newPack(objectFormat string) *pack {
	p := &pack{newHash: sha1.New}
	if objectFormat == "sha256" {
		p.newHash = sha256.New
	}
	p.deflate, _ = zlib.NewWriterLevel(nil, zlib.NoCompression) // only a wrong level fails
	return p
}

// add returns the object's name.
func (p *pack) add(kind plumbing.ObjectType, data []byte) git.Hash {
	// The first byte has the type and four bits of the size. If its top bit is set, the rest of the size follows.
	head := []byte{byte(kind)<<4 | byte(len(data)&0x0f)}
	if rest := uint64(len(data)) >> 4; rest > 0 {
		head[0] |= 0x80
		head = binary.AppendUvarint(head, rest)
	}
	p.count++
	p.body.Grow(len(data) + len(data)/1024 + 1024) // with room for the framing, so that a long file is copied once
	p.body.Write(head)
	p.deflate.Reset(&p.body)
	_, _ = p.deflate.Write(data) // a buffer takes all
	_ = p.deflate.Close()

	name := p.newHash()
	fmt.Fprintf(name, "%s %d\x00", kind, len(data))
	name.Write(data)
	return git.Hash(hex.EncodeToString(name.Sum(nil)))
}

func (p *pack) reader() io.Reader {
	const version2 = "PACK\x00\x00\x00\x02"
	header := binary.BigEndian.AppendUint32([]byte(version2), p.count)
	checksum := p.newHash()
	checksum.Write(header)
	checksum.Write(p.body.Bytes())
	return io.MultiReader(bytes.NewReader(header), &p.body, bytes.NewReader(checksum.Sum(nil)))
}
