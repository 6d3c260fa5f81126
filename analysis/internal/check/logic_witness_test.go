package check

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

// escapesAsInitContainer takes the containers of an object that the policy's own tests have refused, and makes them
// the init containers of one that is admitted. That must be admitted too.
func (a audit) escapesAsInitContainer() error {
	read := func(path string) *source.Node {
		return source.NewFile(path, testenv.Read(a.t, path)).Documents()[0].Root
	}
	tests := read(strings.TrimSuffix(a.doc.File.Path, ".yaml") + ".test.yaml")
	objects := []admission.Object{{Value: a.doc.Value(), UnderTest: true}}
	for _, item := range tests.Get("cluster").Items() {
		if item.Kind == source.Scalar {
			item = read(filepath.Join(filepath.Dir(a.doc.File.Path), item.Text))
		}
		objects = append(objects, admission.Object{Value: item.Value().(map[string]any)})
	}
	cluster, err := admission.NewCluster(objects, "default")
	if err != nil {
		return err
	}
	outcomeOf := func(object map[string]any) admission.Outcome {
		if result, err := cluster.Admit(a.t.Context(), admission.Request{Object: object}); err == nil {
			return result.Outcome
		}
		return ""
	}
	byOutcome := map[admission.Outcome][]map[string]any{}
	for _, c := range tests.Get("cases").Items() {
		if object, ok := c.Get("object").Value().(map[string]any); ok && podSpecIn(object) != nil {
			byOutcome[outcomeOf(object)] = append(byOutcome[outcomeOf(object)], object)
		}
	}
	for _, admitted := range byOutcome[admission.Allow] {
		for _, refused := range byOutcome[admission.Deny] {
			direct, escaping := runtime.DeepCopyJSON(admitted), runtime.DeepCopyJSON(admitted)
			podSpecIn(direct)["containers"] = podSpecIn(refused)["containers"]
			podSpecIn(escaping)["initContainers"] = podSpecIn(refused)["containers"]
			if outcomeOf(direct) == admission.Deny && outcomeOf(escaping) == admission.Allow {
				return nil
			}
		}
	}
	return errors.New("no refused container is admitted as an init container")
}

func podSpecIn(object map[string]any) map[string]any {
	if object == nil || object["containers"] != nil {
		return object
	}
	for _, key := range []string{"spec", "template", "jobTemplate"} {
		if inner, ok := object[key].(map[string]any); ok {
			return podSpecIn(inner)
		}
	}
	return nil
}

// matchesMore looks for text that a CRD's pattern admits, and that it refuses once it is mended.
func matchesMore(d diag.Diagnostic) error {
	written := d.Location.Text()
	loose, grouped := regexp.MustCompile(written), regexp.MustCompile("^(?:"+written[1:len(written)-1]+")$")
	if slices.ContainsFunc([]string{"1s, more", "a, more"},
		func(text string) bool { return loose.MatchString(text) && !grouped.MatchString(text) }) {
		return nil
	}
	return errors.New("grouping it changes nothing for the texts tried")
}

// failsOnIntegers runs a CRD's rule with 1 for each int-or-string in self.
func failsOnIntegers(e *flow.Expression) error {
	typ := schemasOf(e, e.Root.Mention("self"))[0]
	var self any = 1
	if typ.Kind != schema.IntOrString {
		fields := map[string]any{}
		for _, field := range typ.Fields() {
			if field.Type().Kind == schema.IntOrString {
				fields[field.Name] = 1
			}
		}
		self = fields
	}
	program, err := e.Env.Program(e.Checked)
	if err != nil {
		return err
	}
	if _, _, err = program.Eval(map[string]any{"self": self}); !strings.Contains(fmt.Sprint(err), "no such overload") {
		return fmt.Errorf("on integers it gives %v", err)
	}
	return nil
}
