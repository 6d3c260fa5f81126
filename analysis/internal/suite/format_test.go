package suite

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

// rendering is a World in which every chart and overlay renders one Namespace.
type rendering struct{ memory }

func (r rendering) Helm(ctx context.Context, dir, _, _ string) (*source.File, error) {
	return r.Kustomize(ctx, dir)
}

func (rendering) Kustomize(_ context.Context, dir string) (*source.File, error) {
	return source.NewFile(dir, "{apiVersion: v1, kind: Namespace, metadata: {name: rendered}}"), nil
}

func load(text string) []*Suite {
	world := rendering{memory{
		"namespaces/shop.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tier: gold}}}",
		"objects.yaml": `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}`,
		"policy.yaml": `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: echo}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: ["*"], resources: [deployments, deployments/scale]}]
  validations:
    - expression: "false"
      messageExpression: >-
        '%s %s/%s %s %s %s %s dryRun=%s'.format([request.operation, request.namespace, request.name, request.userInfo.username,
        request.userInfo.?uid.orValue(''), request.userInfo.groups[0], request.userInfo.?extra.?scope[?0].orValue(''), request.dryRun])
  auditAnnotations: [{key: tier, valueExpression: string(namespaceObject.metadata.labels.tier)}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: echo}
spec: {policyName: echo, validationActions: [Deny]}`,
	}}
	return Environment{World: world, Formats: []Format{AdmissionFormat()}}.Load(source.NewFile("policy.test.yaml", text))
}

func run(t *testing.T, loaded *Suite) []Result {
	t.Helper()
	results, err := loaded.Run(t.Context(), loaded.Cases, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func TestVersion1StillPasses(t *testing.T) {
	for _, path := range testenv.Files(t, "testdata", ".test.yaml") {
		results := run(t, load(testenv.Read(t, path))[0])
		if len(results) == 0 {
			t.Fatalf("no case of %s ran", path)
		}
		for _, result := range results {
			for _, failure := range result.Failures {
				t.Errorf("%s: %s: %s", path, failure.Location, failure.Message)
			}
		}
	}
}

func TestVersion1FilesUseEveryKey(t *testing.T) {
	unused := map[string]bool{}
	var collect func(*shape.Schema)
	collect = func(schema *shape.Schema) {
		for _, form := range shape.Forms(schema) {
			collect(form.Items)
			for key, field := range form.Properties {
				unused[key+": "+field.Description] = true
				collect(field)
			}
		}
	}
	collect(admissionSchema())
	for _, path := range testenv.Files(t, "testdata", ".test.yaml") {
		load(testenv.Read(t, path))[0].Doc.Root.Walk(func(node *source.Node) bool {
			if schema := shape.At(admissionSchema(), node); schema != nil {
				delete(unused, node.Name+": "+schema.Description)
			}
			return true
		})
	}
	if len(unused) > 0 {
		t.Errorf("pin these keys in a new file of testdata:\n%s", strings.Join(slices.Sorted(maps.Keys(unused)), "\n"))
	}
}
