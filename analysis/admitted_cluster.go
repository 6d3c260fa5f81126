package analysis

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/generated"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// A manifestCluster is what manifests are admitted to. Many files share one. The zero value is an empty cluster.
type manifestCluster struct {
	*admission.Cluster
	policies []*model.Policy
	// err says why it does not load.
	err error
}

func (c *manifestCluster) definition(kind kinds.Kind) *source.Document {
	if c.Cluster == nil {
		return nil
	}
	return c.Definition(kind)
}

// mayMatch reports whether the resource rules of some policy select the creation of an object. For one that is of no known
// resource, only the evaluator can tell.
func (c *manifestCluster) mayMatch(catalog *schema.Catalog, doc *source.Document) bool {
	if len(c.policies) == 0 {
		return false
	}
	resource := resourceOf(catalog, doc)
	return resource == nil || slices.ContainsFunc(c.policies, func(p *model.Policy) bool { return p.MatchesCreate(resource) })
}

func resourceOf(catalog *schema.Catalog, doc *source.Document) *schema.Resource {
	return catalog.ResourceOf(kube.KindOf(map[string]any{"apiVersion": doc.APIVersion, "kind": doc.Kind}))
}

// sharedCluster builds a cluster once for all who ask with one key. That cannot be interrupted, and goes on for the next to ask.
func sharedCluster(ctx context.Context, view *workspace.View, from string, key any,
	build func(context.Context, *workspace.View) *manifestCluster) (*manifestCluster, error) {
	return admission.Await(ctx, func() (*manifestCluster, error) {
		return workspace.Shared(view, from, key, func(own *workspace.View) *manifestCluster {
			return build(context.WithoutCancel(ctx), own)
		}), nil
	})
}

// listedCluster loads the `cluster` of an entry of the settings, as `eval -p` does. The workspace adds the CRDs of its params.
func (s *Snapshot) listedCluster(ctx context.Context, view *workspace.View, config *workspace.Config, entry int) (*manifestCluster, error) {
	paths := config.Manifests[entry].Cluster
	if len(paths) == 0 {
		return noCluster, nil
	}
	type key struct{ paths, version string }
	return sharedCluster(ctx, view, config.Path, key{strings.Join(paths, "\x00"), s.options.KubernetesVersion},
		func(ctx context.Context, own *workspace.View) *manifestCluster {
			objects, err := (&loader{Snapshot: s, view: own}).objectsAt(paths...)
			if err != nil {
				return &manifestCluster{err: err}
			}
			docs := make([]*source.Document, len(objects))
			for i, object := range objects {
				docs[i] = objectfile.DocumentOf(object.Origin)
			}
			listed := s.extend(ctx, own, noCluster, docs)
			if listed.err != nil {
				return listed
			} else if !listed.HasRules() {
				return &manifestCluster{err: errors.New("it has no admission policy and no CRD, so it would check nothing")}
			}
			settings, _ := own.Read(config.Path) // It has been read before.
			return s.extend(ctx, own, listed, listed.paramDefinitions(lookup.From(settings, own)))
		})
}

var noCluster = &manifestCluster{}

// paramDefinitions finds the CRDs that the cluster lacks for the kinds of its policies' params.
func (c *manifestCluster) paramDefinitions(world *lookup.World) (crds []*source.Document) {
	for _, policy := range c.policies {
		param, takesOne := policy.ParamKind()
		if kind := kinds.Kind(param.GroupKind()); takesOne && c.definition(kind) == nil {
			if crd := definitionOf(world, kind); crd != nil && !slices.Contains(crds, crd) {
				crds = append(crds, crd)
			}
		}
	}
	return crds
}

// extendedCluster is extend, once for all the files that add the same documents.
func (s *Snapshot) extendedCluster(ctx context.Context, view *workspace.View, base *manifestCluster, added []*source.Document,
	from string) (*manifestCluster, error) {
	if len(added) == 0 && base.Cluster != nil {
		return base, nil
	}
	type key struct {
		base           *manifestCluster
		added, version string
	}
	var places strings.Builder
	for _, doc := range added {
		fmt.Fprintln(&places, doc.File.Path, doc.Span, doc.Name)
		from = added[0].File.Path
	}
	return sharedCluster(ctx, view, from, key{base, places.String(), s.options.KubernetesVersion},
		func(ctx context.Context, own *workspace.View) *manifestCluster {
			return s.extend(ctx, own, base, added)
		})
}

// extend adds documents of the workspace to a cluster.
func (s *Snapshot) extend(ctx context.Context, view *workspace.View, base *manifestCluster, added []*source.Document) *manifestCluster {
	l, objects := &loader{Snapshot: s, view: view}, make([]admission.Object, len(added))
	policies := slices.Clone(base.policies)
	for i, doc := range added {
		view.Note(doc.File)
		policies = append(policies, admission.Forms(doc)...)
		var err error
		if objects[i] = objectfile.ObjectOf(doc); doc.GroupKind().IsCRD() {
			objects[i], err = s.definitionObject(view, doc)
		}
		if objects[i].UnderTest = true; err == nil {
			err = l.checkAccepted(ctx, objects[i].Origin)
		}
		if err != nil {
			return &manifestCluster{err: err}
		}
	}
	cluster, err := base.Cluster, error(nil)
	if cluster == nil {
		cluster, err = admission.NewCluster(objects, "")
	} else {
		cluster, err = cluster.With(objects)
	}
	if err == nil {
		err = cluster.Fault()
	}
	if err != nil {
		return &manifestCluster{err: eval.At(nil, err)}
	}
	return &manifestCluster{Cluster: cluster, policies: policies}
}

// definitionObject gives a CRD as manifests are admitted against it, whether it is listed or was looked up. What it reads
// through the view is recorded for every manifest of that kind.
func (s *Snapshot) definitionObject(view *workspace.View, crd *source.Document) (admission.Object, error) {
	if !crd.Templated() {
		crd, _ = generated.Current(view, crd) // Its Go file tells of any difference.
	}
	object := objectfile.ObjectOf(crd)
	if part := templatedPart(crd); part != nil {
		return object, &source.Error{Location: part.Head(), Message: "a template decides the `" + part.Name + "` of its CRD"}
	} else if crd.Templated() {
		object.Value = withoutTemplates(crd)
	}
	if crd.MadeOf != nil {
		object.Value = kube.WithoutUnknownFields(object.Value) // as a cluster does for an XRD
	}
	return object, nil
}

// withoutTemplates leaves out the labels, annotations and conversion of a CRD in a chart, which no verdict depends on.
func withoutTemplates(crd *source.Document) map[string]any {
	annotations := map[string]any{}
	for _, annotation := range crd.Root.At("metadata", "annotations").Fields() {
		if strings.HasPrefix(annotation.Name, "api-approved.") {
			annotations[annotation.Name] = annotation.Str()
		}
	}
	written, _ := crd.Value()["spec"].(map[string]any)
	spec := maps.Clone(written)
	delete(spec, "conversion")
	metadata := map[string]any{"name": crd.Name, "annotations": annotations}
	return map[string]any{"apiVersion": crd.APIVersion, "kind": crd.Kind, "metadata": metadata, "spec": spec}
}
