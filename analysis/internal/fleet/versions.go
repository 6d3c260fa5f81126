package fleet

import "strings"

// A version is how some releases of Fleet depart from the newest, which is the zero value and decides every verdict.
type version struct {
	name string

	lacksAutoscalerRule bool
	ignoresExactNames   bool // `op: ignore` takes no regular expression, and no empty name
	appendsEntries      bool // a target's comparePatches replace none of the bundle's
	comparesCABundles   bool // also those that the bundle does not set
}

// v0.15.0 to v0.15.2 compare in a way of their own, which was taken back, and are left out.
var olderVersions = []version{
	{name: "up to v0.14", lacksAutoscalerRule: true, ignoresExactNames: true, appendsEntries: true, comparesCABundles: true},
	{name: "v0.15.3 to v0.15.5", appendsEntries: true, comparesCABundles: true},
	{name: "v0.15.6", appendsEntries: true},
	{name: "v0.16.0", comparesCABundles: true},
}

// noteOlderVersions marks a finding for which older releases come to another state.
func (d differ) noteOlderVersions(finding *Finding, stateFor func(differ) (State, error)) error {
	dissent := map[State][]string{}
	for _, d.version = range olderVersions {
		state, err := stateFor(d)
		if err != nil {
			return err
		}
		if state != finding.State {
			dissent[state] = append(dissent[state], d.version.name)
		}
	}
	for _, state := range []State{Clean, Modified, Missing, NotOwned} {
		if names := dissent[state]; names != nil {
			finding.VersionDependent = true
			finding.note("older releases of Fleet find it %s: %s", state, strings.Join(names, ", "))
		}
	}
	return nil
}
