package olm

import (
	"cmp"
	"slices"
	"strings"
)

const (
	allNamespaces   = "AllNamespaces"
	ownNamespace    = "OwnNamespace"
	singleNamespace = "SingleNamespace"
	multiNamespace  = "MultiNamespace"
)

// modesFor returns the install modes that a CSV must support for some targets.
func modesFor(namespace string, targets []string) []string {
	switch own := slices.Contains(targets, namespace); {
	case len(targets) == 0:
		return []string{allNamespaces}
	case len(targets) == 1 && own:
		return []string{ownNamespace}
	case len(targets) == 1:
		return []string{singleNamespace}
	case own:
		return []string{multiNamespace, ownNamespace}
	}
	return []string{multiNamespace}
}

func (c *csv) supportedModes() (modes []string) {
	for _, mode := range c.Spec.InstallModes {
		if mode.Supported {
			modes = append(modes, mode.Type)
		}
	}
	return modes
}

// likelyTargets are those of an OperatorGroup that is made to fit the CSV.
func (c *csv) likelyTargets(namespace string) []string {
	for _, targets := range [][]string{nil, {namespace}, {namespace + "-target"}, {namespace + "-target-1", namespace + "-target-2"}} {
		if slices.Contains(c.supportedModes(), modesFor(namespace, targets)[0]) {
			return targets
		}
	}
	return nil
}

func (in *installer) checkModes() error {
	modes, supported := in.csv.Spec.InstallModes, in.csv.supportedModes()
	if groups := in.setting.groups; len(groups) > 1 {
		return in.failCSV(groups[1], "TooManyOperatorGroups", "The namespace %s has %d OperatorGroups: keep one.",
			in.csv.Namespace, len(groups))
	}
	for i, mode := range modes {
		if slices.ContainsFunc(modes[:i], func(earlier installMode) bool { return earlier.Type == mode.Type }) {
			return in.failCSV(in.inSpec("installModes", i), "InvalidInstallModes", "%s is twice in installModes: keep one.", mode.Type)
		}
	}
	const reason = "UnsupportedOperatorGroup"
	for _, needed := range modesFor(in.csv.Namespace, in.setting.targets) {
		switch {
		case supported == nil:
			return in.failCSV(in.inSpec("installModes"), reason,
				"It supports no install mode, so no OperatorGroup fits: add `{type: %s, supported: true}` to installModes.", needed)
		case !slices.Contains(supported, needed):
			return in.failCSV(in.inSpec("installModes"), reason,
				"The OperatorGroup %s targets %s, which needs the install mode %s. The CSV supports %s: change one of the two.",
				in.setting.group, cmp.Or(strings.Join(in.setting.targets, ", "), "all namespaces"), needed, strings.Join(supported, ", "))
		}
	}
	return nil
}
