package testbed

import (
	"crypto"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"os"
	"strings"

	"golang.org/x/crypto/ssh"
)

// Key is a key pair on disk: the private half at Path, the public half beside it.
type Key struct {
	Path    string
	Signer  ssh.Signer
	private crypto.Signer
}

// WriteKey makes an Ed25519 key, with a passphrase unless that is "".
func WriteKey(path, passphrase string) (*Key, error) {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	key, err := writeKey(path, private)
	if err == nil && passphrase != "" {
		// One round of bcrypt: x/crypto's sixteen take seconds under the race detector.
		_, err = run("", nil, "ssh-keygen", "-q", "-p", "-a", "1", "-P", "", "-N", passphrase, "-f", path)
	}
	return key, err
}

func writeKey(path string, private crypto.Signer) (*Key, error) {
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		return nil, err
	}
	signer, err := ssh.NewSignerFromSigner(private)
	if err != nil {
		return nil, err
	}
	key := &Key{Path: path, Signer: signer, private: private}
	return key, errors.Join(os.WriteFile(path, pem.EncodeToMemory(block), 0o600), os.WriteFile(path+".pub", []byte(key.Public()+"\n"), 0o600))
}

// Public returns the public half as authorized_keys and known_hosts spell it.
func (k *Key) Public() string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(k.Signer.PublicKey())))
}
