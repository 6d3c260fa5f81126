package olm

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// setting is what the namespace's OperatorGroup and the package's Subscription decide.
type setting struct {
	group          string
	targets        []string // none for all namespaces
	serviceAccount string
	config         subscriptionConfig
}

func (b *Bundle) readSetting(options Options) (setting, error) {
	s := setting{group: options.Namespace}
	if modes := b.csv.Spec.InstallModes; slices.Contains(modes, installMode{"AllNamespaces", false}) &&
		slices.Contains(modes, installMode{"OwnNamespace", true}) {
		s.targets = []string{options.Namespace}
	}
	for _, object := range options.Cluster {
		kind := kube.KindOf(object.Value)
		if kind.Group != operatorsGroup || kind.Kind != "OperatorGroup" && kind.Kind != "Subscription" {
			continue
		}
		var found struct {
			Metadata metav1.ObjectMeta
			Spec     struct {
				TargetNamespaces   []string
				ServiceAccountName string
				Name               string
				Config             subscriptionConfig
			}
		}
		if err := decode(object.Value, &found); err != nil {
			return s, eval.At(object.Origin, err)
		}
		switch {
		case cmp.Or(found.Metadata.Namespace, options.Namespace) != options.Namespace:
		case kind.Kind == "OperatorGroup":
			s.group, s.targets, s.serviceAccount = found.Metadata.Name,
				slices.Sorted(slices.Values(found.Spec.TargetNamespaces)), found.Spec.ServiceAccountName
		case found.Spec.Name == b.annotation("package.v1"):
			s.config = found.Spec.Config
		}
	}
	return s, nil
}
