// Package forge talks to Forgejo's API and to a webhook. Nothing here decides a result:
// every call ends within a deadline, and its error is fit to be shown as a warning.
package forge

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const defaultDeadline = 5 * time.Second

// Config says where to report. A part that is empty is off.
type Config struct {
	// URL is the forge's address, without /api/v1.
	URL string
	// Repo is owner/name. By default it is taken from RemoteURL.
	Repo      string
	Token     string
	Webhook   string
	RemoteURL string
	// Deadline bounds each call, retries included. Zero means five seconds.
	Deadline time.Duration
}

// Client is safe for concurrent use.
type Client struct {
	// repoURL is the repository's address in the API, or "" without a forge.
	repoURL  string
	token    string
	webhook  string
	deadline time.Duration
	http     *retryablehttp.Client
}

// New checks the configuration. It makes no request.
func New(config Config) (*Client, error) {
	c := &Client{
		token:    strings.TrimSpace(config.Token),
		webhook:  config.Webhook,
		deadline: cmp.Or(config.Deadline, defaultDeadline),
		http:     newHTTP(),
	}
	if c.webhook != "" {
		if _, err := parseSecure(c.webhook); err != nil {
			return nil, fmt.Errorf("webhook %w", err)
		}
	}
	if config.URL == "" {
		return c, nil
	}
	if strings.ContainsFunc(c.token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the forge's token must be one word on one line")
	}
	var err error
	if c.repoURL, err = repoURL(config); err != nil {
		return nil, err
	}
	return c, nil
}

func repoURL(config Config) (string, error) {
	base, err := parseSecure(config.URL)
	if err != nil {
		return "", fmt.Errorf("forge.url %w", err)
	}
	if base.User != nil || base.RawQuery != "" || base.Fragment != "" {
		return "", errors.New("forge.url must hold no user, password, query or fragment")
	}
	owner, name, _ := strings.Cut(cmp.Or(config.Repo, repoOf(config.RemoteURL)), "/")
	if !isRepoWord(owner) || !isRepoWord(name) {
		if config.Repo == "" {
			return "", errors.New("forge.repo is not set, and the remote's URL does not end in owner/name")
		}
		return "", errors.New("forge.repo must be owner/name")
	}
	root := strings.TrimSuffix(strings.TrimRight(base.String(), "/"), "/api/v1")
	return root + "/api/v1/repos/" + owner + "/" + name, nil
}

// parseSecure reads an address to which secrets may be sent. Its errors do not repeat the address.
func parseSecure(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" {
		return nil, errors.New("is not a URL")
	}
	if parsed.Scheme == "https" || parsed.Scheme == "http" && isLoopback(parsed.Hostname()) {
		return parsed, nil
	}
	return nil, errors.New("must use https, or http on loopback")
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// repoOf returns the last two parts of a remote's path, in URL or scp form.
func repoOf(remote string) string {
	path := remote
	if _, rest, isURL := strings.Cut(remote, "://"); isURL {
		_, path, _ = strings.Cut(rest, "/")
	} else if colon := strings.LastIndex(remote, ":"); colon >= 0 {
		path = remote[colon+1:]
	}
	parts := strings.Split(strings.TrimSuffix(strings.Trim(path, "/"), ".git"), "/")
	return strings.Join(parts[max(0, len(parts)-2):], "/")
}

func isRepoWord(word string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	return strings.Trim(word, ".") != "" && strings.Trim(word, allowed) == ""
}
