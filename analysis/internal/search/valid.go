package search

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// A probe is a request that shows whether one object of a draft is valid.
type probe struct {
	root string
	of   func(*draft) *draft
}

// probes ends with the draft itself. Before it come the requests by which its old object could have been stored.
func (d *draft) probes() (probes []probe) {
	if old := d.root(oldRoot); old != nil && d.Kind == d.owner {
		as := func(operation, subresource string) {
			stored := d.generator.seedLike(d.seed, operation, subresource)
			probes = append(probes, probe{oldRoot, func(d *draft) *draft {
				other := &draft{seed: stored, roots: maps.Clone(d.roots), grants: d.grants}
				other.roots[objectRoot] = d.root(oldRoot)
				delete(other.roots, oldRoot)
				return other
			}})
		}
		_, isDebugged := d.get(place{oldRoot, "spec", "ephemeralContainers"})
		switch {
		case d.Source != nil && d.hasStatus && old.written["status"] != nil:
			as("CREATE", "")
			as("UPDATE", "status")
		case isDebugged && d.Source == nil: // No Pod can be created so.
			as("UPDATE", "")
		default:
			as("CREATE", "")
		}
	}
	return append(probes, probe{objectRoot, func(d *draft) *draft { return d }})
}

// seedLike gives the seed of another request about the same resource, whether or not the subject matches that.
func (g *Generator) seedLike(like *seed, operation, subresource string) *seed {
	key := fmt.Sprint(like.GVR(), operation, subresource)
	if like.subject.related[key] == nil {
		r := like.Resource
		if found := g.catalog.Subresource(r, subresource); found != nil {
			r = found
		} else if like.guessed {
			r = new(*r)
			r.Subresource = subresource
		}
		if like.subject.related == nil {
			like.subject.related = map[string]*seed{}
		}
		related := &seed{Resource: r, operation: operation, guessed: like.guessed, addsStatus: subresource == "status"}
		like.subject.related[key] = g.adopt(related, like.subject)
	}
	return like.subject.related[key]
}

// fixed gives the edits after which validation no longer has its first complaint.
func (s *search) fixed(d *draft, p probe, errs field.ErrorList) drafts {
	err, root := errs[0], p.root
	if root == oldRoot && d.followsObject() {
		root = objectRoot
	}
	at := append(place{root}, fieldpath.Parse(d.seen(root), err.Field)...)
	if len(at) < 2 {
		return these()
	} else if len(at) == 2 && root == objectRoot && d.root(oldRoot) != nil && err.Type == field.ErrorTypeForbidden {
		// The update changes what it may not, so the old object must have that already.
		written, _ := lookup(d.roots[objectRoot].written, at[1:])
		return s.allowed(d, d.set(place{oldRoot, at[1]}, written))
	}
	return where(chain(s.fixesFor(d, at, err), s.bySiblings(d, at)), func(next *draft) bool {
		trace := s.run(p.of(next))
		return trace != nil && len(trace.Invalid) <= len(errs) && !slices.ContainsFunc(trace.Invalid, func(other *field.Error) bool {
			return other.Field == err.Field && other.Type == err.Type && other.Detail == err.Detail
		})
	})
}

var (
	quotedWord = pattern.Lazy("[\"'`]([\\w./:-]+)[\"'`]")
	anyWord    = pattern.Lazy(`[a-z]\w+`)
)

func wordsIn(text string, word *regexp.Regexp) (words []string) {
	for _, match := range word.FindAllStringSubmatch(text, -1) {
		words = append(words, match[len(match)-1])
	}
	return words
}

// fixesFor reads a complaint as a person would: it tries the values that it quotes, and the fields that it names.
func (s *search) fixesFor(d *draft, at place, err *field.Error) drafts {
	faulty := d.read(at, false)
	named := each(slices.Values(wordsIn(err.Detail, anyWord())), func(word string) drafts {
		for end := len(at); end > 0; end-- {
			if d.typeAt(at[:end]).Property(word) != nil && word != "name" && word != "spec" && !slices.Contains(at, any(word)) {
				return first(2, s.replaced(d, d.read(at[:end].Child(word), false)))
			}
		}
		return these()
	})
	inside := each(slices.Values(d.typeAt(at).Fields()), func(f *schema.Field) drafts {
		return first(1, s.replaced(d, d.read(at.Child(f.JSONName), false)))
	})
	ways := []drafts{s.agreeing(d, at, err), named, s.writing(d, faulty, texts(wordsIn(err.Detail, quotedWord()))...)}
	if err.Type == field.ErrorTypeForbidden {
		return chain(append(ways, s.allowed(d, d.remove(faulty)))...)
	}
	return chain(append(ways, first(2*breadth, s.replaced(d, faulty)), first(2*breadth, inside))...)
}

// bySiblings takes away what may conflict with a field, or the item that holds it.
func (s *search) bySiblings(d *draft, at place) drafts {
	holder := at[:len(at)-1]
	written, _ := lookup(d.root(at[0].(string)).written, holder[1:])
	siblings, _ := written.(map[string]any)
	return chain(each(slices.Values(slices.Sorted(maps.Keys(siblings))), func(key string) drafts {
		if !isObject(siblings[key]) || len(holder) < 2 {
			return these()
		}
		return s.allowed(d, d.set(holder.Child(key), absent{}))
	}), s.allowed(d, d.set(holder, absent{})))
}

// agreeing fixes the parts of a built-in object that must agree with each other.
func (s *search) agreeing(d *draft, at place, err *field.Error) drafts {
	copied := func(from, to place) drafts {
		found, _ := d.get(from)
		entries, _ := found.(map[string]any)
		edited := d
		for key := range entries {
			if edited != nil {
				edited = edited.set(to.Child(key), entries[key])
			}
		}
		return s.allowed(d, edited)
	}
	holder, spec := at[:len(at)-1], place{at[0], "spec"}
	switch {
	case strings.Contains(err.Detail, "`selector` does not match"):
		selector, labels := spec.Child("selector"), append(slices.Clip(spec), "template", "metadata", "labels")
		if d.typeAt(selector).Property("matchLabels") != nil {
			selector = selector.Child("matchLabels")
		}
		own, _ := d.get(labels)
		return chain(copied(selector, labels), s.allowed(d, d.set(selector, own)))
	case strings.Contains(err.Detail, `must be spec.names.plural+"."+spec.group`):
		plural, _ := d.get(append(slices.Clip(spec), "names", "plural"))
		group, _ := d.get(spec.Child("group"))
		return s.allowed(d, d.set(at, fmt.Sprint(plural, ".", group)))
	case strings.Contains(err.Field, apiextensionsv1.KubeAPIApprovedAnnotation):
		return s.allowed(d, d.set(place{at[0], "metadata", "annotations", apiextensionsv1.KubeAPIApprovedAnnotation}, "unapproved"))
	case err.Type == field.ErrorTypeRequired && err.Field == "spec.ports": // A headless Service needs none.
		return s.allowed(d, d.set(spec.Child("clusterIP"), "None"))
	case at[len(at)-1] == "requests" || at[len(at)-1] == "limits":
		return chain(copied(holder.Child("requests"), holder.Child("limits")), copied(holder.Child("limits"), holder.Child("requests")))
	case err.Type == field.ErrorTypeNotFound && slices.Contains(at, any("volumeMounts")):
		volumes := at[:slices.Index(at, any("volumeMounts"))-2].Child("volumes")
		return s.allowed(d, d.set(append(volumes, sizeOf(d.read(volumes, false)), "name"), fmt.Sprint(err.BadValue)))
	}
	return these()
}
