package eval

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// An Owner is the workload that an object is, or belongs to. It is zero for any other object that nothing owns.
type Owner struct{ Kind, Namespace, Name string }

// String gives "Deployment shop/web", or "" for no owner.
func (o Owner) String() string {
	return strings.TrimSpace(o.Kind + " " + path.Join(o.Namespace, o.Name))
}

// MarshalText makes String the owner's form in JSON.
func (o Owner) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// UnmarshalText lets a report be read back.
func (o *Owner) UnmarshalText(text []byte) error {
	kind, place, _ := strings.Cut(string(text), " ")
	namespace, name := path.Split(place)
	*o = Owner{kind, strings.TrimSuffix(namespace, "/"), name}
	return nil
}

var (
	// topWorkloads stand for themselves, even where an operator has made them.
	topWorkloads = []kinds.Kind{
		{Group: "apps", Kind: "Deployment"}, {Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "DaemonSet"},
		{Group: "batch", Kind: "CronJob"},
	}
	// intermediates stand for what made them, if anything did.
	intermediates = []kinds.Kind{{Group: "apps", Kind: "ReplicaSet"}, {Group: "batch", Kind: "Job"}, {Kind: "ReplicationController"}}
)

// Owners knows the owner of each ReplicaSet, Job and ReplicationController that it was shown. Of is safe for concurrent use.
type Owners struct {
	// Namespace is that of documents that name none.
	Namespace string
	above     map[Owner]Owner
}

// Learn notes who owns a document, if that can matter to its Pods.
func (o *Owners) Learn(doc *source.Document) {
	if !slices.Contains(intermediates, doc.GroupKind()) {
		return
	}
	if o.above == nil {
		o.above = map[Owner]Owner{}
	}
	self := Owner{doc.Kind, cmp.Or(doc.Namespace, o.Namespace), doc.Name}
	metadata, _ := doc.Root.Get("metadata").Value().(map[string]any)
	o.above[self] = cmp.Or(controllerOf(metadata, self.Namespace), self)
}

// Of gives the top owner of an object, which a request's Target puts in a namespace.
func (o *Owners) Of(object map[string]any, namespace string) Owner {
	kind := kinds.OfObject(object)
	metadata, _ := object["metadata"].(map[string]any)
	self, controller := Owner{kind.Kind, namespace, cmp.Or(text(metadata, "name"), text(metadata, "generateName"))},
		controllerOf(metadata, namespace)
	switch above, isKnown := o.above[controller]; {
	case slices.Contains(topWorkloads, kind):
		return self
	case slices.Contains(intermediates, kind):
		return cmp.Or(controller, self)
	case isKnown:
		return above
	}
	labels, _ := metadata["labels"].(map[string]any)
	return ownerByName(controller, labels)
}

// controllerOf takes the first owner where none is marked as the controller.
func controllerOf(metadata map[string]any, namespace string) (owner Owner) {
	references, _ := metadata["ownerReferences"].([]any)
	for i, item := range references {
		if reference, _ := item.(map[string]any); i == 0 || reference["controller"] == true {
			owner = Owner{text(reference, "kind"), namespace, text(reference, "name")}
		}
	}
	if owner.Kind == "Node" { // of a static Pod
		owner.Namespace = ""
	}
	return owner
}

// firstSchedule is in 2017, counted in minutes. A date such as 20260131 is below it.
const firstSchedule = 25_000_000

// ownerByName reads the owner of a ReplicaSet or a Job from the name that its controller would have given it.
func ownerByName(controller Owner, podLabels map[string]any) Owner {
	dash := strings.LastIndexByte(controller.Name, '-')
	if dash <= 0 {
		return controller
	}
	name, suffix := controller.Name[:dash], controller.Name[dash+1:]
	minutes, _ := strconv.Atoi(suffix)
	switch {
	case controller.Kind == "ReplicaSet" && podLabels[appsv1.DefaultDeploymentUniqueLabelKey] == suffix:
		return Owner{"Deployment", controller.Namespace, name}
	case controller.Kind == "Job" && len(suffix) == len(strconv.Itoa(firstSchedule)) && minutes >= firstSchedule:
		return Owner{"CronJob", controller.Namespace, name}
	}
	return controller
}

func text(fields map[string]any, name string) string {
	value, _ := fields[name].(string)
	return value
}
