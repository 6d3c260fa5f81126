package olm

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// managedLabel is on all that OLM creates. Its caches hold nothing else.
const managedLabel = "olm.managed"

// ownership is how an object is tied to its CSV.
type ownership int

const (
	unowned ownership = 0
	byRef   ownership = 1 << iota
	byLabels
)

func (c *csv) ownerLabels() labels.Set {
	return labels.Set{"olm.owner": c.Name, "olm.owner.namespace": c.Namespace, "olm.owner.kind": CSVKind}
}

// claim marks an object as OLM's, and as the CSV's.
func (c *csv) claim(object metav1.Object, how ownership) {
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{managedLabel: "true"}))
	if how&byLabels != 0 {
		object.SetLabels(labels.Merge(object.GetLabels(), c.ownerLabels()))
	}
	if how&byRef != 0 {
		object.SetOwnerReferences(append(object.GetOwnerReferences(), metav1.OwnerReference{
			APIVersion: csvAPIVersion, Kind: CSVKind, Name: c.Name, UID: c.UID, Controller: new(false), BlockOwnerDeletion: new(false),
		}))
	}
}
