package check

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/witness"
)

// TestWarningsOnTheCorpusAreTrue looks for a request that confirms each warning; see docs/false-alarms.md.
func TestWarningsOnTheCorpusAreTrue(t *testing.T) {
	total, shown := map[diag.Code]int{}, map[diag.Code]int{}
	all, proven := 0, 0
	for _, folder := range []string{"capz", "fleet", "gateway-api", "helm", "kaptest", "kubescape", "ocm", "olm", "openshift"} {
		world := slices.DeleteFunc(corpusFiles(t, folder), isTestFile)
		for _, file := range world {
			for _, doc := range file.Documents() {
				result := Document(t.Context(), doc, world.around(doc.File), Options{})
				audit := &audit{t: t, doc: doc, world: world}
				for _, d := range result.Diagnostics {
					if d.Severity != diag.Warning {
						continue
					}
					total[d.Code]++
					all++
					if err := audit.witness(d); err != nil {
						t.Logf("no witness for %s %s: %.600v", d.Location, d.Code, err)
					} else {
						shown[d.Code]++
						proven++
					}
				}
			}
		}
	}
	t.Logf("%d of %d warnings have a witness: %v of %v", proven, all, shown, total)
	if all == 0 || proven*100 < all*95 {
		t.Errorf("only %d of %d warnings have a witness", proven, all)
	}
}

// An audit tries to confirm the warnings on one document.
type audit struct {
	t         *testing.T
	doc       *source.Document
	world     files
	generator *search.Generator
}

func (a *audit) witness(d diag.Diagnostic) error {
	switch {
	case d.Code == diag.UnknownResource:
		return a.matchesNothing(d)
	case d.Code == diag.LoosePattern && !witness.Applies(d):
		return matchesMore(d)
	case a.generator == nil:
		objects := []admission.Object{{Value: a.doc.Value(), Origin: a.doc.Root, UnderTest: true}}
		if kind, ok := model.PolicyOf(a.doc).ParamKind(); ok {
			if r := a.world.around(a.doc.File).Catalog.ResourceOf(kind); r != nil && r.Source != nil {
				objects = append(objects, admission.Object{Value: r.Source.Value(), Origin: r.Source.Root})
			}
		}
		cluster, err := admission.NewCluster(objects, "")
		if err != nil {
			return err
		}
		a.generator = search.New(cluster, "")
	}
	if witness.Find(a.t.Context(), a.generator, d) == nil {
		return fmt.Errorf("no request was found for %q", d.Message)
	}
	return nil
}

// matchesNothing confirms that the policy passes over the object that its rule was evidently meant for.
func (a *audit) matchesNothing(d diag.Diagnostic) error {
	meant := (*schema.Catalog)(nil).Match([]string{"*"}, []string{"v1"}, []string{strings.Trim(d.Location.Text(), `"'`)})
	if len(meant) == 0 {
		return fmt.Errorf("no resource is called %s", d.Location.Text())
	}
	value := runtime.DeepCopyJSON(a.doc.Value())
	value["metadata"] = map[string]any{"name": "audited"}
	spec := value["spec"].(map[string]any)
	value["spec"] = map[string]any{
		"matchConstraints": spec["matchConstraints"], "validations": []any{map[string]any{"expression": "false"}},
	}
	cluster, err := admission.NewCluster([]admission.Object{{Value: value, UnderTest: true}}, "default")
	if err != nil {
		return err
	}
	object := sample.Object(nil, meant[0].Kind)
	for _, request := range []admission.Request{{Object: object}, {Object: object, OldObject: object}, {OldObject: object}} {
		if result, err := cluster.Admit(a.t.Context(), request); err != nil || result.Outcome != admission.Skip {
			return fmt.Errorf("it matches: %v, %v", result, err)
		}
	}
	return nil
}

// matchesMore looks for text that a CRD's pattern admits, and that it refuses once it is fixed.
func matchesMore(d diag.Diagnostic) error {
	written := d.Location.Text()
	loose, grouped := regexp.MustCompile(written), regexp.MustCompile("^(?:"+written[1:len(written)-1]+")$")
	if slices.ContainsFunc([]string{"1s, more", "a, more"},
		func(text string) bool { return loose.MatchString(text) && !grouped.MatchString(text) }) {
		return nil
	}
	return errors.New("grouping it changes nothing for the texts tried")
}
