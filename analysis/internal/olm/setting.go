package olm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// setting is what the namespace's OperatorGroup and the package's Subscription decide.
type setting struct {
	groups []*source.Node // those that are given; OLM wants one

	group          string
	uid            types.UID
	targets        []string // none for all namespaces
	selector       *metav1.LabelSelector
	serviceAccount string
	config         subscriptionConfig
}

func (in *installer) readSetting() error {
	namespace, s := in.options.Namespace, &in.setting
	s.group, s.targets = namespace, in.bundle.csv.likelyTargets(namespace)
	for _, object := range in.options.Cluster {
		kind := kube.KindOf(object.Value)
		if kind.Group != operatorsGroup || kind.Kind != "OperatorGroup" && kind.Kind != "Subscription" {
			continue
		}
		var found struct {
			Metadata metav1.ObjectMeta
			Spec     struct {
				TargetNamespaces   []string
				Selector           *metav1.LabelSelector
				ServiceAccountName string
				Name               string
				Config             subscriptionConfig
			}
		}
		if err := kube.ViaJSON(object.Value, &found); err != nil {
			return eval.At(object.Origin, err)
		}
		switch spec := found.Spec; {
		case cmp.Or(found.Metadata.Namespace, namespace) != namespace:
		case slices.Contains(spec.TargetNamespaces, metav1.NamespaceAll):
			return eval.At(object.Origin.Nearest("spec", "targetNamespaces"),
				errors.New("OLM refuses an empty name among the targets: for all namespaces, leave `targetNamespaces` out"))
		case kind.Kind == "OperatorGroup":
			if found.Metadata.Name != s.group || s.groups == nil { // a second copy of one is no second group
				s.groups = append(s.groups, object.Origin)
			}
			s.group, s.uid, s.serviceAccount, s.selector = found.Metadata.Name, found.Metadata.UID, spec.ServiceAccountName, spec.Selector
			if s.targets = slices.Compact(slices.Sorted(slices.Values(spec.TargetNamespaces))); s.targets != nil {
				s.selector = nil
			} else if err := in.selectTargets(); err != nil {
				return eval.At(object.Origin.Nearest("spec", "selector"), err)
			}
		case spec.Name == in.bundle.annotation("package.v1"):
			s.config = spec.Config
		}
	}
	s.uid = cmp.Or(s.uid, kube.UID("OperatorGroup", namespace, s.group))
	return nil
}

// selectTargets finds the namespaces that the group's selector takes, if it has one.
func (in *installer) selectTargets() error {
	s := &in.setting
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(s.selector, &metav1.LabelSelector{}))
	if err != nil || selector.Empty() {
		return err
	}
	for _, namespace := range in.existing(kinds.Namespace) {
		u := unstructured.Unstructured{Object: namespace.Value}
		if selector.Matches(labels.Merge(u.GetLabels(), labels.Set{"kubernetes.io/metadata.name": u.GetName()})) {
			s.targets = append(s.targets, u.GetName())
		}
	}
	if s.targets == nil {
		s.targets = in.bundle.csv.likelyTargets(in.options.Namespace)
		in.note("the selector of the OperatorGroup %s matches no Namespace in -p, so it is not checked against the install modes", s.group)
	}
	return nil
}

// namespaceSelector is the one that OLM gives each webhook. It labels the namespaces that a group lists.
func (s setting) namespaceSelector() *metav1.LabelSelector {
	if s.selector != nil || s.targets == nil {
		return s.selector
	}
	return &metav1.LabelSelector{MatchLabels: map[string]string{fmt.Sprint("olm.operatorgroup.uid/", s.uid): ""}}
}

// existing lists the cluster's objects of a kind, by name. The bundle's CRDs are among them once they are created.
func (in *installer) existing(kind kinds.Kind) []admission.Object {
	return slices.DeleteFunc(in.run.Cluster.Listed(), func(object admission.Object) bool { return kinds.OfObject(object.Value) != kind })
}

// named returns the cluster's object of a kind that is in no namespace, or nil.
func (in *installer) named(kind kinds.Kind, name string) map[string]any {
	for _, object := range in.existing(kind) {
		if (&unstructured.Unstructured{Object: object.Value}).GetName() == name {
			return object.Value
		}
	}
	return nil
}
