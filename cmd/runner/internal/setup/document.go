package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// document is a JSON file that keeps every byte which an edit does not touch.
type document struct {
	root hujson.Value
	// newline and indent are the file's own, for what is added.
	newline, indent string
}

// parseDocument takes an empty file for an empty object. It is as strict as the agents are, so it takes no comments.
func parseDocument(text []byte) (*document, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}\n")
	}
	if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return nil, fmt.Errorf("line %d is not JSON: %w", 1+bytes.Count(text[:max(bad.Offset-1, 0)], []byte("\n")), bad)
	}
	root, err := hujson.Parse(bytes.Clone(text))
	if err != nil {
		return nil, err
	}
	top, ok := root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	d := &document{root: root, newline: "\n", indent: "  "}
	if bytes.Contains(text, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if len(top.Members) > 0 {
		d.indent = cmp.Or(strings.TrimLeft(string(top.Members[0].Name.BeforeExtra), "\r\n"), d.indent)
	}
	return d, nil
}

// node is a value in a document. The zero node stands for one that is missing, and has no children.
type node struct {
	*hujson.Value
	doc    *document
	parent *node
	depth  int
}

func (d *document) top() node { return node{Value: &d.root, doc: d} }

func (n node) exists() bool { return n.Value != nil }

func (n node) child(value *hujson.Value) node { return node{value, n.doc, &n, n.depth + 1} }

func (n node) is(kind hujson.Kind) bool { return n.exists() && n.Value.Value.Kind() == kind }

// member returns the last member with a name, which is the one that counts.
func (n node) member(name string) node {
	if n.is('{') {
		members := n.Value.Value.(*hujson.Object).Members
		for i, member := range slices.Backward(members) {
			if member.Name.Value.(hujson.Literal).String() == name {
				return n.child(&members[i].Value)
			}
		}
	}
	return node{}
}

func (n node) elements() (all []node) {
	if n.is('[') {
		elements := n.Value.Value.(*hujson.Array).Elements
		for i := range elements {
			all = append(all, n.child(&elements[i]))
		}
	}
	return all
}

// text returns "" for all but a string.
func (n node) text() string {
	if !n.is('"') {
		return ""
	}
	return n.Value.Value.(hujson.Literal).String()
}

// container returns the object or array with a name, and adds an empty one if there is none.
func (n node) container(name string, kind hujson.Kind) (node, error) {
	empty := map[hujson.Kind]string{'{': "{}", '[': "[]"}[kind]
	if !n.member(name).exists() {
		n.set(name, json.RawMessage(empty))
	}
	if !n.member(name).is(kind) {
		return node{}, fmt.Errorf("%q should be of the form %s", name, empty)
	}
	return n.member(name), nil
}

// margin is what goes before a line at some depth.
func (d *document) margin(depth int) hujson.Extra {
	return hujson.Extra(d.newline + strings.Repeat(d.indent, depth))
}

// encode lays out one of this package's own values as a child of n.
func (n node) encode(value any) hujson.Value {
	text, _ := json.MarshalIndent(value, "", n.doc.indent)
	parsed, _ := hujson.Parse(bytes.ReplaceAll(text, []byte("\n"), n.doc.margin(n.depth+1)))
	return parsed
}

// set gives an object's member a value, in its place or else at the end.
func (n node) set(name string, value any) {
	encoded := n.encode(value)
	if old := n.member(name); old.exists() {
		old.Value.Value = encoded.Value
		return
	}
	object := n.Value.Value.(*hujson.Object)
	if len(object.Members) == 0 {
		object.AfterExtra = n.doc.margin(n.depth)
	}
	encoded.BeforeExtra = hujson.Extra(" ")
	key := hujson.Value{BeforeExtra: n.doc.margin(n.depth + 1), Value: hujson.String(name)}
	object.Members = append(object.Members, hujson.ObjectMember{Name: key, Value: encoded})
}

// add puts a value at the end of an array.
func (n node) add(value any) {
	array := n.Value.Value.(*hujson.Array)
	if len(array.Elements) == 0 {
		array.AfterExtra = n.doc.margin(n.depth)
	}
	encoded := n.encode(value)
	encoded.BeforeExtra = n.doc.margin(n.depth + 1)
	array.Elements = append(array.Elements, encoded)
}

// remove takes a value out, and with it each container that this leaves empty. The top one stays.
func (n node) remove() {
	gone := n.StartOffset // n points into the slice that is about to shift
	left := 0
	// To the parser, space after the last value stands for a comma there.
	switch container := n.parent.Value.Value.(type) {
	case *hujson.Object:
		container.Members = slices.DeleteFunc(container.Members, func(m hujson.ObjectMember) bool { return m.Value.StartOffset == gone })
		if left = len(container.Members); left > 0 {
			container.Members[left-1].Value.AfterExtra = nil
		}
	case *hujson.Array:
		container.Elements = slices.DeleteFunc(container.Elements, func(v hujson.Value) bool { return v.StartOffset == gone })
		if left = len(container.Elements); left > 0 {
			container.Elements[left-1].AfterExtra = nil
		}
	}
	if left == 0 && n.parent.parent != nil {
		n.parent.remove()
	}
}

func (d *document) empty() bool { return len(d.root.Value.(*hujson.Object).Members) == 0 }
