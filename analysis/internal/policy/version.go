package policy

import "slices"

// backticksSince is the first version whose parser reads a.`b-c`.
const backticksSince = 37

// compileFor compiles for a target version.
func compileFor(site *Site, declared []declaration, key scopeKey) *Compiled {
	c := compileLibraries(site, declared, key)
	for n := range c.Root.All() {
		if key.version < backticksSince && !site.Host.Standalone && n.Name != "" && site.Text[n.NameSpan.Start] == '`' {
			c.Issues = append(c.Issues,
				Issue{Stage: Checking, Message: "unsupported syntax: '`'", Node: n, Span: n.NameSpan, Since: backticksSince})
		}
	}
	return c
}

// compileLibraries with the target's libraries. What they refuse is compiled again with every library that
// is built in, which tells mistakes from what is merely too new.
func compileLibraries(site *Site, declared []declaration, key scopeKey) *Compiled {
	in := func(version int) *Compiled {
		key := key
		key.version = version
		return compile(site, scopeOf(site, declared, key))
	}
	target, next := in(key.version), Newest()+1
	if !slices.ContainsFunc(target.Issues, func(issue Issue) bool { return issue.Stage == Checking }) || key.version >= next {
		return target
	}
	full := in(next)
	if full.Root == nil {
		return full
	}
	tooNew := slices.DeleteFunc(slices.Clone(target.Issues), full.has)
	if len(tooNew) == 0 {
		return target
	}
	tooNew = withoutConsequences(tooNew)
	pending := len(tooNew)
	for version := key.version + 1; pending > 0; version++ {
		later := full
		if version < next {
			later = in(version)
		}
		for i, issue := range tooNew {
			if issue.Since == 0 && !later.has(issue) {
				tooNew[i].Since = version
				pending--
			}
		}
	}
	for _, issue := range tooNew {
		for node := range full.Root.All() {
			if node.Span == issue.Node.Span {
				issue.Node, issue.Span = node, node.NameSpan
			}
		}
		full.Issues = append(full.Issues, issue)
	}
	return full
}

// has reports whether there is an issue about the same text.
func (c *Compiled) has(issue Issue) bool {
	return issue.Node == nil || slices.ContainsFunc(c.Issues, func(other Issue) bool {
		return other.Stage == issue.Stage && other.Node != nil && other.Node.Span == issue.Node.Span
	})
}

// withoutConsequences drops the issues that follow from another: the loop variables of an unknown macro,
// the prefix of an unknown function's name, and methods of what an unknown function returns.
func withoutConsequences(issues []Issue) []Issue {
	refused := map[*Node]bool{}
	for _, issue := range issues {
		refused[issue.Node] = issue.Node.Kind != Ident
	}
	return slices.DeleteFunc(issues, func(issue Issue) bool {
		if issue.Node.Kind == Ident {
			for outer := issue.Node.Parent; outer != nil; outer = outer.Parent {
				if refused[outer] {
					return true
				}
			}
		}
		for inner := issue.Node.Target; inner != nil; inner = inner.Target {
			if refused[inner] {
				return true
			}
		}
		return false
	})
}
