package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	typedcore "k8s.io/client-go/kubernetes/typed/core/v1"
)

// lookups are what the validation of a few kinds asks of the cluster. All requests share the strategies, so it is in the context.
type lookups struct {
	namespace func(name string) (*corev1.Namespace, error)
	authorizer.UnconditionalAuthorizer
}

type lookupsKey struct{}

// WithCluster gives ValidateObject the namespaces and the authorizer of a cluster.
func WithCluster(ctx context.Context, namespace func(name string) (*corev1.Namespace, error),
	authz authorizer.UnconditionalAuthorizer) context.Context {
	return context.WithValue(ctx, lookupsKey{}, lookups{namespace, authz})
}

type contextNamespaces struct {
	typedcore.NamespaceInterface // only Get is called
}

func (contextNamespaces) Get(ctx context.Context, name string, _ metav1.GetOptions) (*corev1.Namespace, error) {
	return ctx.Value(lookupsKey{}).(lookups).namespace(name)
}

type contextAuthorizer struct{}

func (contextAuthorizer) Authorize(ctx context.Context, attributes authorizer.Attributes) (authorizer.Decision, string, error) {
	return ctx.Value(lookupsKey{}).(lookups).Authorize(ctx, attributes)
}
