package sshconn

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	xknownhosts "golang.org/x/crypto/ssh/knownhosts"

	"agent-runner/runner/internal/fault"
)

// hostKeys is what the known_hosts files say about one server.
type hostKeys struct {
	config  *Config
	db      *knownhosts.HostKeyDB
	address string // the name under which the server is listed, with a port
}

func (c *Config) hostKeys() (hostKeys, error) {
	files := slices.DeleteFunc(slices.Concat(c.paths("userknownhostsfile"), c.paths("globalknownhostsfile")), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	db, err := knownhosts.NewDB(files...)
	if err != nil {
		return hostKeys{}, fault.Block(CauseHostKey, "cannot read the known host keys: "+Words(err.Error()), "mend that file, then: "+c.login())
	}
	h := hostKeys{config: c, db: db, address: c.listedAs()}
	// Like OpenSSH, accept a line without a port when none has this port.
	if portless := net.JoinHostPort(c.get("hostname"), "22"); c.get("hostkeyalias") == "" && !h.known() && len(db.HostKeys(portless)) > 0 {
		h.address = portless
	}
	return h, nil
}

func (c *Config) listedAs() string {
	if alias := c.get("hostkeyalias"); alias != "" {
		return net.JoinHostPort(alias, "22")
	}
	return c.address()
}

func (h hostKeys) known() bool { return len(h.db.HostKeys(h.address)) > 0 }

// algorithms names the types of the known keys. Otherwise a server with several could show one that is not listed.
func (h hostKeys) algorithms() []string {
	allowed := strings.Split(h.config.get("hostkeyalgorithms"), ",")
	if !h.known() {
		return slices.DeleteFunc(allowed, func(name string) bool { return strings.Contains(name, "-cert-") })
	}
	listed := h.db.HostKeyAlgorithms(h.address)
	if slices.ContainsFunc(h.db.HostKeys(h.address), func(key knownhosts.PublicKey) bool { return key.Cert }) {
		// An authority may sign keys of any type, not only of its own.
		listed = append(listed, slices.DeleteFunc(slices.Clone(allowed), func(name string) bool { return !strings.Contains(name, "-cert-") })...)
	}
	return common(allowed, listed)
}

func (h hostKeys) check(_ string, remote net.Addr, key ssh.PublicKey) error {
	err := h.db.HostKeyCallback()(h.address, remote, key)
	if err == nil {
		return nil
	}
	shown := fmt.Sprintf("%s %s", key.Type(), ssh.FingerprintSHA256(key))
	mismatch, ok := errors.AsType[*xknownhosts.KeyError](err)
	switch {
	case !ok:
		return fault.Block(CauseHostKey, fmt.Sprintf("the host key of %s (%s) is not trusted: %s", h.config.server(), shown, Words(err.Error())),
			"ask the server's operator for its current host key, and list that in known_hosts")
	case len(mismatch.Want) == 0:
		return h.config.UnknownHost("it shows " + shown)
	}
	return h.config.changedHost("it shows "+shown, mismatch.Want[0].Filename)
}

// UnknownHost is the fault for a server that known_hosts does not list.
func (c *Config) UnknownHost(detail string) *fault.Error {
	return fault.Block(CauseHostKey, fmt.Sprintf("the host key of %s is not in known_hosts: %s", c.server(), detail),
		"compare the fingerprint with the one that the server's operator publishes, and accept it: "+c.login())
}

// ChangedHost is the fault for a server that shows another key than the listed one.
func (c *Config) ChangedHost(detail string) *fault.Error {
	return c.changedHost(detail, append(c.paths("userknownhostsfile"), c.expand("~/.ssh/known_hosts"))[0])
}

func (c *Config) changedHost(detail, file string) *fault.Error {
	return fault.Block(CauseHostKey, fmt.Sprintf("the host key of %s has changed, so someone may be intercepting the connection: %s", c.server(), detail),
		fmt.Sprintf("only if the server's operator confirms the new key: ssh-keygen -f %s -R %s && %s",
			c.home.abbreviate(file), Quote(knownhosts.Normalize(c.listedAs())), c.login()))
}

// login is the command with which a person reaches the same server.
func (c *Config) login() string {
	if c.Target.Port != "" {
		return fmt.Sprintf("ssh -T -p %s %s", c.Target.Port, Quote(c.Target.destination()))
	}
	return "ssh -T " + Quote(c.Target.destination())
}

// common returns those of preferred that are also in others.
func common(preferred, others []string) []string {
	return slices.DeleteFunc(slices.Clone(preferred), func(name string) bool { return !slices.Contains(others, name) })
}
