package flow

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// A keystroke changes one validation, and the others depend only on the rest of the policy. So one that was
// found sound is not walked again while that rest stays the same.

// A soundKey is a validation with its message, in one setting.
type soundKey struct {
	setting       [sha256.Size]byte
	rule, message *policy.Compiled
}

// A soundRule is what a walk learnt of the expressions of a soundKey.
type soundRule struct {
	infos []map[*policy.Node]*Info
	reads [][]Read
	// subjects and params keep alive the schemas whose addresses are in the setting.
	subjects []*Subject
	params   *schema.Type
}

var soundRules = sync.OnceValue(func() *lru.Cache[soundKey, soundRule] {
	cache, _ := lru.New[soundKey, soundRule](256) // fails only for a size below 1
	return cache
})

// fewRules are walked about as fast as they are looked up, and would only take memory.
const fewRules = 4

// analyzeChanges gives the findings that analyze would.
func (u *unit) analyzeChanges(ctx context.Context) {
	all, site := u.expressions, u.expressions[0].Site
	rules := rulesOf(all)
	if site.Family != policy.Validating || site.Owner.Doc.Partial || len(rules) <= fewRules {
		u.analyze(ctx)
		return
	}
	params := u.paramsType(site)
	setting := u.setting(site, params)
	reused := map[*Expression]soundRule{}
	// The last is always walked, so that the unit is never empty.
	for _, rule := range rules[:len(rules)-1] {
		if known, ok := soundRules().Get(keyOf(setting, rule)); ok {
			for _, e := range rule {
				reused[e] = known
			}
		}
	}
	u.expressions = slices.DeleteFunc(slices.Clone(all), func(e *Expression) bool { return reused[e].infos != nil })
	if u.analyze(ctx); !u.isSeparable() && len(reused) > 0 {
		for _, e := range all {
			e.Findings = nil
		}
		clear(reused)
		*u = *newUnit(u.Input, all)
		u.analyze(ctx)
	}
	if ctx.Err() != nil || !u.isSeparable() {
		return
	}
	for _, rule := range rules {
		if known, ok := reused[rule[0]]; ok {
			u.recall(rule, known)
		} else if !slices.ContainsFunc(rule, func(e *Expression) bool { return len(e.Findings)+len(e.Issues) > 0 }) {
			known := soundRule{subjects: u.subjects, params: params}
			for _, e := range rule {
				known.infos, known.reads = append(known.infos, e.infos), append(known.reads, e.Reads)
			}
			soundRules().Add(keyOf(setting, rule), known)
		}
	}
}

// rulesOf gives each validation with its message expression, if it has one.
func rulesOf(expressions []*Expression) (rules [][]*Expression) {
	for i, e := range expressions {
		if e.Role == policy.Validation {
			end := i + 1
			if end < len(expressions) && expressions[end].Role == policy.Message {
				end++
			}
			rules = append(rules, expressions[i:end])
		}
	}
	return rules
}

func keyOf(setting [sha256.Size]byte, rule []*Expression) soundKey {
	return soundKey{setting, rule[0].Compiled, rule[len(rule)-1].Compiled}
}

// setting digests all that the walk of a validation depends on, but for its own text.
func (u *unit) setting(site *policy.Site, params *schema.Type) [sha256.Size]byte {
	parts := []any{fmt.Sprintf("%p", params)}
	for _, subject := range subjectsOf(site, u.Catalog) {
		parts = append(parts, fmt.Sprintf("%p %p", subject.Resource, subject.Type))
	}
	for _, field := range site.Owner.Fields() {
		if field.Name != "validations" {
			parts = append(parts, field.Name, field.Value())
		}
	}
	for _, doc := range slices.Concat(u.Bindings, u.Params) {
		parts = append(parts, doc.Partial, doc.Value())
	}
	data, _ := json.Marshal(parts) // YAML's values are JSON's
	return sha256.Sum256(data)
}

// isSeparable reports whether no validation has had a bearing on another. One has where it names a kind that is not
// matched, uses up the budget, or helps to order the facts from which a finding's example is taken.
func (u *unit) isSeparable() bool {
	return !u.namesUnmatched && !slices.ContainsFunc(u.expressions, func(e *Expression) bool {
		return u.gaveUp[e] || slices.ContainsFunc(e.Findings, func(f *Finding) bool { return !f.Certain })
	})
}

func (u *unit) recall(rule []*Expression, known soundRule) {
	for i, e := range rule {
		e.infos, e.Reads = known.infos[i], slices.Clone(known.reads[i])
		for j, read := range e.Reads {
			e.Reads[j].Subject = u.subjects[slices.Index(known.subjects, read.Subject)]
		}
	}
}
