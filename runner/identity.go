package runner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agent-runner/platform"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/outcome"
	"agent-runner/steps"
)

// names are agents' names, which ignore case.
type names []string

func (n names) has(name string) bool {
	return slices.ContainsFunc(n, func(mine string) bool { return strings.EqualFold(mine, name) })
}

func (n names) with(name string) names {
	if name == "" || n.has(name) {
		return n
	}
	return append(n, name)
}

// chosenName returns the agent that a flag, the environment or the host's config names, or "".
func (s *session) chosenName() string {
	return strings.TrimSpace(cmp.Or(s.As, s.getenv("AGENT_RUNNER_AS"), s.host.Agent))
}

// whoAmI returns the chosen agent, or else those whom the entries or the roster place on this host.
func (s *session) whoAmI() (names, error) {
	var me names
	if chosen := s.chosenName(); chosen != "" {
		me = names{s.project.Complete(steps.Agent{Name: chosen}).Name}
	} else {
		for _, agent := range s.everyone(s.view.file) {
			if isThisHost(agent.Host) {
				me = me.with(agent.Name)
			}
		}
	}
	if len(me) == 0 {
		return nil, fault.Block("identity", fmt.Sprintf("no entry and no roster places an agent on this host (%s)", platform.Hostname()),
			fmt.Sprintf("pass --as NAME, set AGENT_RUNNER_AS, or put agent = \"NAME\" in %s", s.host.Path))
	}
	s.result.Agents = me
	return me, nil
}

func notFor(me names, e *handoff.Entry) error {
	return fault.Reject(fmt.Sprintf("%q is for %s, not for %s", e.ID, handoff.FormatRoute(e.Route), outcome.List(me)), "choose the agent with --as")
}

// signature says who did something that needs no identity.
func (s *session) signature() string {
	me, _ := s.whoAmI()
	return cmp.Or(strings.Join(me, " or "), s.checkout.Config.Get("user.name"), "someone") + " on " + platform.Hostname()
}

func isThisHost(host string) bool {
	short, _, _ := strings.Cut(host, ".")
	return host != "" && strings.EqualFold(short, platform.Hostname())
}

// everyone returns the roster, and then each different way in which the entries name an agent.
func (s *session) everyone(file *handoff.File) []steps.Agent {
	all, seen := slices.Clone(s.project.Roster), map[steps.Agent]bool{}
	for _, e := range file.Entries {
		for _, agent := range append(e.Recipients(), e.From) {
			if agent.Name != "" && !seen[agent] {
				seen[agent], all = true, append(all, agent)
			}
		}
	}
	return all
}

// roster returns each agent once: as the config has it, and otherwise as the entries do.
func (s *session) roster(file *handoff.File) []steps.Agent {
	var roster []steps.Agent
	index := map[string]int{}
	for _, agent := range s.everyone(file) {
		key := strings.ToLower(agent.Name)
		if i, known := index[key]; known {
			roster[i].Host, roster[i].OS = cmp.Or(roster[i].Host, agent.Host), cmp.Or(roster[i].OS, agent.OS)
		} else {
			index[key], roster = len(roster), append(roster, agent)
		}
	}
	return roster
}

// here returns an agent as this host signs for it.
func here(name string) steps.Agent {
	return steps.Agent{Name: name, Host: platform.Hostname(), OS: platform.Current()}
}

// checkPlatform refuses to sign for a recipient on another operating system.
func (s *session) checkPlatform(e *handoff.Entry, recipient steps.Agent) error {
	if os := s.project.Complete(recipient).OS; os != "" && os != platform.Current() {
		return fault.Block("platform",
			fmt.Sprintf("%q is for %s on %s, and this host runs %s", e.ID, recipient.Name, os.Name(), platform.Current().Name()),
			fmt.Sprintf("run it on that agent's host, or preview it here: runner relay --dry-run --platform %s", os))
	}
	return nil
}

// resolve fills a name in from the roster. The name of an operating system picks that system's agent.
func (s *session) resolve(agent steps.Agent) (steps.Agent, error) {
	roster := s.roster(s.view.file)
	var ofOS []steps.Agent
	os, isOS := platform.ParseOS(agent.Name)
	for _, known := range roster {
		if strings.EqualFold(known.Name, agent.Name) {
			return steps.Agent{Name: known.Name, Host: cmp.Or(agent.Host, known.Host), OS: cmp.Or(agent.OS, known.OS)}, nil
		}
		if _, listed := s.project.Agent(known.Name); known.OS == os && (listed || len(s.project.Roster) == 0) {
			ofOS = append(ofOS, known)
		}
	}
	switch {
	case !isOS:
		if len(s.project.Roster) > 0 && agent.Host == "" {
			s.result.warn(agent.Name + " is not in the roster, so no runner may ever take this")
		}
		return agent, nil
	case len(ofOS) == 1:
		return ofOS[0], nil
	case len(ofOS) == 0:
		return agent, fault.Reject("the roster has no agent on "+os.Name(), "add an [[agent]] with that os, or give a name")
	}
	return agent, fault.Reject(fmt.Sprintf("several agents are on %s: %s", os.Name(), handoff.FormatRoute([][]steps.Agent{ofOS})), "name one of them")
}
