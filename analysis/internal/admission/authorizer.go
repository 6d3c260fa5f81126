package admission

import (
	"context"
	"maps"
	"slices"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"

	"github.com/preadmit/preadmit/analysis/internal/kube"
)

var clusterRoleKind = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRole"}

// clusterAuthorizer builds the roles when an expression first asks.
type clusterAuthorizer struct{ *Cluster }

func (c clusterAuthorizer) Authorize(ctx context.Context, attributes authorizer.Attributes) (authorizer.Decision, string, error) {
	if slices.Contains(attributes.GetUser().GetGroups(), user.SystemPrivilegedGroup) {
		return authorizer.DecisionAllow, "", nil
	}
	return c.authorizer().Authorize(ctx, attributes)
}

// roles holds RBAC objects by namespace and name.
type roles struct {
	clusterRoles    map[string]*rbacv1.ClusterRole
	clusterBindings map[string]*rbacv1.ClusterRoleBinding
	roles           map[string]map[string]*rbacv1.Role
	bindings        map[string]map[string]*rbacv1.RoleBinding
}

var (
	defaultClusterRoles = sync.OnceValue(func() []rbacv1.ClusterRole {
		return slices.Concat(bootstrappolicy.ClusterRoles(), bootstrappolicy.ControllerRoles())
	})
	defaultClusterBindings = sync.OnceValue(func() []rbacv1.ClusterRoleBinding {
		return slices.Concat(bootstrappolicy.ClusterRoleBindings(), bootstrappolicy.ControllerRoleBindings())
	})
)

func (c *Cluster) newAuthorizer() authorizer.UnconditionalAuthorizer {
	r := &roles{
		clusterRoles:    c.aggregatedRoles(),
		clusterBindings: rbacObjects(c, "ClusterRoleBinding", map[string][]rbacv1.ClusterRoleBinding{"": defaultClusterBindings()})[""],
		roles:           rbacObjects(c, "Role", bootstrappolicy.NamespaceRoles()),
		bindings:        rbacObjects(c, "RoleBinding", bootstrappolicy.NamespaceRoleBindings()),
	}
	return rbac.New(r, r, r, r)
}

// rbacObjects gives the defaults of a kind, and over them the cluster's own, by namespace and name.
func rbacObjects[T any, P interface {
	*T
	metav1.Object
}](c *Cluster, kind string, defaults map[string][]T) map[string]map[string]P {
	objects := map[string]map[string]P{}
	add := func(namespace string, object P) {
		if objects[namespace] == nil {
			objects[namespace] = map[string]P{}
		}
		objects[namespace][object.GetName()] = object
	}
	for namespace, list := range defaults {
		for _, object := range list {
			add(namespace, &object)
		}
	}
	for _, e := range c.all(schema.GroupKind{Group: rbacv1.GroupName, Kind: kind}) {
		if external, err := kube.Convert(e.stored, rbacv1.SchemeGroupVersion); err == nil { // storing it did the same
			add(e.namespace, external.(P))
		}
	}
	return objects
}

// aggregatedRoles does the controller manager's work, without which view, edit and admin are empty.
func (c *Cluster) aggregatedRoles() map[string]*rbacv1.ClusterRole {
	all := rbacObjects(c, clusterRoleKind.Kind, map[string][]rbacv1.ClusterRole{"": defaultClusterRoles()})[""]
	ordered := inOrder(all)
	for _, role := range ordered {
		if role.AggregationRule != nil {
			role.Rules = nil
			role.SetGroupVersionKind(clusterRoleKind.WithVersion("v1"))
		}
	}
	for grown := true; grown; {
		grown = false
		for _, role := range ordered {
			for _, rule := range selectedRules(role, ordered) {
				if !slices.ContainsFunc(role.Rules, func(has rbacv1.PolicyRule) bool { return equality.Semantic.DeepEqual(has, rule) }) {
					role.Rules, grown = append(role.Rules, rule), true
				}
			}
		}
	}
	return all
}

func selectedRules(role *rbacv1.ClusterRole, all []*rbacv1.ClusterRole) []rbacv1.PolicyRule {
	if role.AggregationRule == nil {
		return nil
	}
	var rules []rbacv1.PolicyRule
	for _, written := range role.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&written)
		for _, other := range all {
			if err == nil && other != role && selector.Matches(labels.Set(other.Labels)) {
				rules = append(rules, other.Rules...)
			}
		}
	}
	return rules
}

func inOrder[T any](byName map[string]T) []T {
	var ordered []T
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		ordered = append(ordered, byName[name])
	}
	return ordered
}

func (r *roles) GetRole(_ context.Context, namespace, name string) (*rbacv1.Role, error) {
	if role := r.roles[namespace][name]; role != nil {
		return role, nil
	}
	return nil, errors.NewNotFound(rbacv1.Resource("role"), name)
}

func (r *roles) GetClusterRole(_ context.Context, name string) (*rbacv1.ClusterRole, error) {
	if role := r.clusterRoles[name]; role != nil {
		return role, nil
	}
	return nil, errors.NewNotFound(rbacv1.Resource("clusterrole"), name)
}

func (r *roles) ListRoleBindings(_ context.Context, namespace string) ([]*rbacv1.RoleBinding, error) {
	return inOrder(r.bindings[namespace]), nil
}

func (r *roles) ListClusterRoleBindings(context.Context) ([]*rbacv1.ClusterRoleBinding, error) {
	return inOrder(r.clusterBindings), nil
}
