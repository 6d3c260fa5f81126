package policy

import "slices"

// The names that a host's Presets can have.
const (
	// AnyObject is the request's object, or on DELETE the old one.
	AnyObject = "anyObject"
	// Parameters is what the binding has under spec.parameters, or null.
	Parameters = "params"
)

// Preset finds the field of `variables` that a node reads, if the host defines it and not the policy. It accepts a nil node.
func (s *Site) Preset(n *Node) *Input {
	if n == nil || !n.IsVariable() {
		return nil
	}
	if i := slices.IndexFunc(s.Host.Presets, func(preset *Input) bool { return preset.Name == n.Name }); i >= 0 {
		return s.Host.Presets[i]
	}
	return nil
}

// Mentions is Reaches for the whole expression.
func (e Expression) Mentions(name string) bool { return e.Reaches(e.Root, name) }

// Reaches reports whether a part of the site's expression reads a variable of its host, or a preset that stands for it.
func (s *Site) Reaches(part *Node, name string) bool {
	for n := range part.All() {
		if n.IsRoot(name) || s.StandsFor(n, name) {
			return true
		}
	}
	return false
}

// StandsFor reports whether a node reads the preset that takes the place of `object` or of `params`.
func (s *Site) StandsFor(n *Node, name string) bool {
	return s.Preset(n) != nil && (n.Name == AnyObject && name == "object" || n.Name == Parameters && name == "params")
}
