package olm

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	permissionsHashLabel = "olm.permissions.hash"
	rbacVersion          = rbacv1.GroupName + "/v1"
)

// generatedRBAC returns the accounts, roles and bindings for the CSV's permissions, account by account.
// OLM takes the accounts in no fixed order; here they are sorted.
func (c *csv) generatedRBAC() (objects []metav1.Object) {
	spec := c.Spec.Install.Spec
	accounts := map[string]bool{}
	for _, p := range slices.Concat(spec.Permissions, spec.ClusterPermissions) {
		accounts[p.ServiceAccountName] = true
	}
	for _, account := range slices.Sorted(maps.Keys(accounts)) {
		if account != "default" {
			serviceAccount := &corev1.ServiceAccount{
				TypeMeta: typeMeta("v1", "ServiceAccount"), ObjectMeta: metav1.ObjectMeta{Name: account, Namespace: c.Namespace},
			}
			c.claim(serviceAccount, byRef)
			objects = append(objects, serviceAccount)
		}
		objects = append(objects, c.grants(account, spec.Permissions, c.Namespace)...)
		objects = append(objects, c.grants(account, spec.ClusterPermissions, "")...)
	}
	return objects
}

// grants returns an account's roles and then their bindings, in a namespace or, for "", in the cluster.
func (c *csv) grants(account string, permissions []permission, namespace string) []metav1.Object {
	var roles, bindings []metav1.Object
	for _, p := range permissions {
		if p.ServiceAccountName != account {
			continue
		}
		name, how := hashedName(c.Name+"-"+account, map[string]any{"name": c.Name, "permission": p}), byRef|byLabels
		if namespace == "" {
			name, how = hashedName(c.Name, map[string]any{"name": c.Name, "namespace": c.Namespace, "permission": p}), byLabels
		}
		if slices.ContainsFunc(roles, func(role metav1.Object) bool { return role.GetName() == name }) {
			continue
		}
		role := newRole(namespace, name, p.Rules)
		binding := c.newBinding(namespace, name, role.Kind, name, account)
		role.Labels = map[string]string{permissionsHashLabel: digest(p.Rules, "")}
		binding.Labels = map[string]string{
			permissionsHashLabel: digest(map[string]any{"RoleRef": binding.RoleRef, "Subjects": binding.Subjects}, ""),
		}
		c.claim(role, how)
		c.claim(binding, how)
		roles, bindings = append(roles, role), append(bindings, binding)
	}
	return append(roles, bindings...)
}

// newRole returns a Role or, with no namespace, a ClusterRole: their JSON differs only in the kind.
func newRole(namespace, name string, rules []rbacv1.PolicyRule) *rbacv1.Role {
	return &rbacv1.Role{
		TypeMeta: rbacType(namespace, "Role"), ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace}, Rules: rules,
	}
}

// newBinding returns a RoleBinding or, with no namespace, a ClusterRoleBinding, for one of the operator's accounts.
func (c *csv) newBinding(namespace, name, roleKind, role, account string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		TypeMeta: rbacType(namespace, "RoleBinding"), ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace},
		RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: roleKind, Name: role},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: account, Namespace: c.Namespace}},
	}
}

func rbacType(namespace, kind string) metav1.TypeMeta {
	if namespace == "" {
		kind = "Cluster" + kind
	}
	return typeMeta(rbacVersion, kind)
}

func typeMeta(apiVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}
}
