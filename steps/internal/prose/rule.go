package prose

import (
	"math/bits"
	"slices"
)

// Rule is a production of a grammar. It follows all its readings at once, so its time is linear.
type Rule interface {
	advance(m *match, from positions) positions
}

// positions has a bit for each offset that some reading has reached.
type positions uint64

// maxMatched is the most tokens that positions has room for.
const maxMatched = 63

type match struct {
	tokens Tokens
	// placed has every offset up to which a reading got, whether or not it came to an end.
	placed positions
}

func run(rule Rule, tokens Tokens) (ends, placed positions) {
	m := match{tokens: tokens[:min(len(tokens), maxMatched)], placed: 1}
	ends = rule.advance(&m, 1)
	return ends, m.placed
}

// Fit reports whether a rule accounts for all the tokens.
func (t Tokens) Fit(rule Rule) bool {
	ends, _ := run(rule, t)
	return len(t) <= maxMatched && ends&(1<<len(t)) != 0
}

// Longest returns the length of the longest start of the tokens that a rule accounts for, or 0.
func (t Tokens) Longest(rule Rule) int {
	ends, _ := run(rule, t)
	return max(0, bits.Len64(uint64(ends))-1)
}

// Unplaced returns the first token that no reading of a rule can place, or the last one if the rule wants more.
func (t Tokens) Unplaced(rule Rule) Token {
	if len(t) == 0 {
		return Token{}
	}
	_, placed := run(rule, t)
	return t[min(bits.Len64(uint64(placed))-1, len(t)-1)]
}

func (t Table) advance(m *match, from positions) positions {
	var to positions
	for at := range m.tokens {
		if from&(1<<at) == 0 {
			continue
		}
		for _, phrase := range t[m.tokens[at].Key] {
			if m.tokens[at:].startWith(phrase) {
				to |= 1 << (at + len(phrase))
			}
		}
	}
	m.placed |= to
	return to
}

func (t Tokens) startWith(phrase []string) bool {
	return len(phrase) <= len(t) && slices.EqualFunc(phrase, t[:len(phrase)], func(word string, token Token) bool { return word == token.Key })
}

// One is the rule for a single token that passes a test.
type One func(Token) bool

func (test One) advance(m *match, from positions) positions {
	var to positions
	for at, token := range m.tokens {
		if from&(1<<at) != 0 && test(token) {
			to |= 1 << (at + 1)
		}
	}
	m.placed |= to
	return to
}

type ruleFunc func(*match, positions) positions

func (f ruleFunc) advance(m *match, from positions) positions {
	if from == 0 {
		return 0
	}
	return f(m, from)
}

// Seq is each of the rules in turn.
func Seq(rules ...Rule) Rule {
	return ruleFunc(func(m *match, at positions) positions {
		for _, rule := range rules {
			at = rule.advance(m, at)
		}
		return at
	})
}

// Any is one of the rules.
func Any(rules ...Rule) Rule {
	return ruleFunc(func(m *match, from positions) positions {
		var to positions
		for _, rule := range rules {
			to |= rule.advance(m, from)
		}
		return to
	})
}

// Opt is the rules in turn, or nothing.
func Opt(rules ...Rule) Rule { return UpTo(1, Seq(rules...)) }

// Many is any number of the rules, in any order.
func Many(rules ...Rule) Rule { return UpTo(maxMatched, Any(rules...)) }

// UpTo is a rule at most limit times.
func UpTo(limit int, rule Rule) Rule {
	return ruleFunc(func(m *match, from positions) positions {
		all := from
		for n := 0; n < limit && from != 0; n++ {
			from = rule.advance(m, from) &^ all
			all |= from
		}
		return all
	})
}
