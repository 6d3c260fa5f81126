package check

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/generated"
	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// staleCRDs says once for a file that its types have moved on, and once for a kind that some of its CRDs were left behind.
func (p *markerPass) staleCRDs() {
	var differences []generated.Difference
	for _, copies := range p.copies {
		for _, c := range copies {
			if !c.Lags {
				differences = append(differences, p.differencesHere(c)...)
			}
		}
		p.laggingCopies(copies)
	}
	if len(differences) == 0 {
		return
	}
	slices.SortStableFunc(differences, func(a, b generated.Difference) int { return a.At.Span.Start - b.At.Span.Start })
	first := differences[0]
	places := slices.CompactFunc(slices.Clone(differences), func(a, b generated.Difference) bool { return a.At.Span == b.At.Span })
	d := diag.New(diag.StaleCRD, first.At, "%s %s%s: %s",
		filepath.Base(first.In.File.Path), first.What, generated.MoreDifferences(len(places)-1), generated.Advice).
		WithRelated(first.In, "the generated CRD")
	for _, other := range places[1:] {
		d = d.WithRelated(other.At, "%s %s", filepath.Base(other.In.File.Path), other.What)
	}
	p.Diagnostics = append(p.Diagnostics, d)
}

// differencesHere also has, at the root type, those in the files that have no marker, and so are never checked.
func (p *markerPass) differencesHere(c *generated.Copy) (here []generated.Difference) {
	for _, difference := range c.Differences {
		if file := difference.At.File; file.Path == p.file.Source.Path {
			here = append(here, difference)
		} else if root := c.RootIn(p.file.Source); root == c.Versions[0].Root && !marker.Sniff(file.Path, file.Text).Validates {
			difference.At = root.Node.Location()
			here = append(here, difference)
		}
	}
	return here
}

// releasedPath matches the path of a file that is kept as it was released.
var releasedPath = pattern.Lazy(`\d+\.\d+`)

func (p *markerPass) laggingCopies(copies []*generated.Copy) {
	lagging := slices.DeleteFunc(slices.Clone(copies), func(c *generated.Copy) bool {
		return !c.Lags || firstDiffering(c).Root.File.Source.Path != p.file.Source.Path || releasedPath().MatchString(p.pathTo(c.Doc.File))
	})
	if len(lagging) == 0 {
		return
	}
	first := lagging[0]
	d := diag.New(diag.StaleCRD, firstDiffering(first).Root.Node.Location(),
		"%s is behind the other copies of this kind's CRD: it %s%s; bring it up to date, or exclude it if it is kept on purpose",
		p.pathTo(first.Doc.File), first.Differences[0].What, generated.MoreDifferences(len(first.Differences)-1))
	for _, c := range lagging {
		d = d.WithRelated(c.Differences[0].In, "this copy is behind")
	}
	p.Diagnostics = append(p.Diagnostics, d)
}

// firstDiffering is for a copy that lags, and so has a difference.
func firstDiffering(c *generated.Copy) *generated.Version {
	return c.Versions[slices.IndexFunc(c.Versions, func(v *generated.Version) bool { return v.Differences != nil })]
}

// pathTo leaves out the folders that another file shares with the one in hand.
func (p *markerPass) pathTo(other *source.File) string {
	path, _ := filepath.Rel(p.file.Source.Path, other.Path) // Both are absolute.
	return strings.ReplaceAll(filepath.ToSlash(path), "../", "")
}
