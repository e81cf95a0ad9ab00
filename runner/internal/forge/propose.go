package forge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// Proposal asks for the branch Head to be merged into the branch Base.
type Proposal struct {
	Head  string `json:"head"`
	Base  string `json:"base"`
	Title string `json:"title"`
	Body  string `json:"body"`
}

type pullRequest struct {
	URL  string     `json:"html_url"`
	Head pullBranch `json:"head"`
	Base pullBranch `json:"base"`
}

type pullBranch struct {
	// Label is the branch's name. The field "ref" holds that only while the branch exists.
	Label string `json:"label"`
	Repo  int64  `json:"repo_id"`
}

// Propose opens a pull request unless one is open for these branches, and returns its address.
// Without a forge it does nothing, and returns "".
func (c *Client) Propose(ctx context.Context, proposal Proposal) (string, error) {
	if c.repoURL == "" {
		return "", nil
	}
	ctx, cancel := c.bound(ctx)
	defer cancel()
	proposal.Title = oneLine(Defuse(oneLine(c.scrub(proposal.Title), maxText)), maxText)
	proposal.Body = Defuse(c.scrub(proposal.Body))
	address, err := c.openPull(ctx, proposal)
	// The forge allows one open pull request for a pair of branches, so a POST that is repeated makes no second.
	if refusal, ok := errors.AsType[apiError](err); ok && refusal.code == http.StatusConflict {
		address, err = c.findPull(ctx, proposal, refusal)
	}
	return oneLine(address, maxText), c.failure("cannot open a pull request for "+proposal.Head, err)
}

func (c *Client) openPull(ctx context.Context, proposal Proposal) (string, error) {
	body, err := json.Marshal(proposal)
	if err != nil {
		return "", err
	}
	if body, err = c.call(ctx, http.MethodPost, "/pulls", body); err != nil {
		return "", err
	}
	var opened pullRequest
	if json.Unmarshal(body, &opened) != nil || opened.URL == "" {
		return "", errGarbage
	}
	return opened.URL, nil
}

// findPull returns the address of the open pull request for a proposal, or else the error absent.
func (c *Client) findPull(ctx context.Context, proposal Proposal, absent error) (string, error) {
	for page := 1; page <= maxPages; page++ {
		body, err := c.call(ctx, http.MethodGet, fmt.Sprintf("/pulls?state=open&page=%d&limit=%d", page, pageSize), nil)
		if err != nil {
			return "", err
		}
		var listed []pullRequest
		if json.Unmarshal(body, &listed) != nil {
			return "", errGarbage
		}
		if len(listed) == 0 {
			break
		}
		for _, pull := range listed {
			fromFork := pull.Head.Repo != pull.Base.Repo
			if !fromFork && pull.Head.Label == proposal.Head && pull.Base.Label == proposal.Base {
				return pull.URL, nil
			}
		}
	}
	return "", absent
}
