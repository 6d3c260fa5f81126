// Package hosts lists the programs whose files are checked. docs/architecture.md tells how to add one.
package hosts

import (
	"sync"

	"slices"

	"github.com/preadmit/preadmit/analysis/internal/authconfig"
	"github.com/preadmit/preadmit/analysis/internal/crd"
	"github.com/preadmit/preadmit/analysis/internal/crossplane"
	"github.com/preadmit/preadmit/analysis/internal/dra"
	"github.com/preadmit/preadmit/analysis/internal/fleet"
	"github.com/preadmit/preadmit/analysis/internal/gatekeeper"
	"github.com/preadmit/preadmit/analysis/internal/gator"
	"github.com/preadmit/preadmit/analysis/internal/kaptest"
	"github.com/preadmit/preadmit/analysis/internal/kyverno"
	"github.com/preadmit/preadmit/analysis/internal/kyvernotest"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/ocm"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// All are the hosts.
var All = append(policy.Hosts{
	model.Host,
	crd.Host,
	ocm.Host,
	fleet.Host,
	dra.Host,
	crossplane.Host,
	authconfig.Authentication,
	authconfig.Authorization,
	gatekeeper.Host,
}, kyverno.Hosts...)

// TestFormats lists the kinds of test file. AdmissionTest is last, since it also claims misspelt kinds.
var TestFormats = sync.OnceValue(func() []suite.Format {
	return []suite.Format{kaptest.Format(), kyvernotest.Format(), gator.Format(), ocm.Format(), suite.AdmissionFormat()}
})

// WithOwnTests lists the hosts that have a test format of their own.
func WithOwnTests() (found policy.Hosts) {
	for _, format := range TestFormats() {
		if format.Host != nil {
			found = append(found, format.Host)
		}
	}
	return found
}

// Groups lists the API groups of the hosts' kinds.
func Groups() []string {
	var groups []string
	for _, kind := range All.Kinds() {
		groups = append(groups, kind.Group)
	}
	return slices.Compact(slices.Sorted(slices.Values(groups)))
}
