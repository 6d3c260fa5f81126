package policy

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/release"
)

// compileFor compiles for a target version.
func compileFor(site *Site, declared []declaration, key scopeKey) *Compiled {
	c := compileLibraries(site, declared, key)
	if !site.Host.FollowsCluster() || key.version >= release.Newest {
		return c
	}
	for n := range c.Root.All() {
		issue := Issue{Stage: Checking, Node: n, Span: n.NameSpan, Since: sinceOf(n, site.Text)}
		if key.version < issue.Since && !c.has(issue) {
			issue.Message = "unsupported: " + site.Text[n.NameSpan.Start:n.NameSpan.End]
			c.Issues = append(c.Issues, issue)
		}
	}
	return c
}

// sinceOf gives the first version that accepts a node, where the linked cel-go accepts it for all. Otherwise it is 0.
func sinceOf(n *Node, text string) int {
	switch {
	case n.Name == "":
		return 0
	case text[n.NameSpan.Start] == '`':
		return release.Backticks.Since()
	case n.IsChainedOptMap():
		return release.ChainedOptMap.Since()
	case n.Kind == Call || n.Kind == Macro:
		return release.SinceOf(n.Name)
	case n.IsRoot("optional_type"):
		return release.OptionalTypeName.Since()
	}
	return 0
}

// IsChainedOptMap reports whether a node is an optMap or an optFlatMap whose receiver has a part of a type that is yet to be
// inferred. Older compilers check the receiver twice, and take the two types of that part for a conflict.
func (n *Node) IsChainedOptMap() bool {
	isOptMap := func(n *Node) bool { return n.Kind == Macro && (n.Name == "optMap" || n.Name == "optFlatMap") }
	if !isOptMap(n) {
		return false
	}
	for part := range n.Target.All() {
		if isOptMap(part) || part.Kind == Macro && (part.Name == "map" || part.Name == "filter") ||
			part.Kind == Call && part.Name == "optional.none" || (part.Kind == List || part.Kind == Map) && len(part.Args) == 0 {
			return true
		}
	}
	return false
}

// compileLibraries compiles with the target's libraries. What they refuse is compiled again with every library that
// is built in, which tells mistakes from what is merely too new.
func compileLibraries(site *Site, declared []declaration, key scopeKey) *Compiled {
	in := func(version int) *Compiled {
		other := key
		other.version = version
		return compileLeniently(site, scopeOf(site, declared, other), key.version)
	}
	target, next := in(key.version), Newest()+1
	isRefused := slices.ContainsFunc(target.Issues, func(issue Issue) bool { return issue.Stage == Checking })
	if !isRefused || key.version >= next || site.Host.Bundled {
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
