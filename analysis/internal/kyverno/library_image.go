package kyverno

import (
	"github.com/google/cel-go/cel"
	"github.com/google/go-containerregistry/pkg/name"
)

var imageType = cel.OpaqueType("kyverno.Image")

var imageFunctions = []function{
	{
		names: "isImage", parameters: texts("reference"), result: cel.BoolType, doc: "Whether a text is a reference to an image.",
		call: func(args arguments) (any, error) {
			_, err := name.ParseReference(args.text(0))
			return err == nil, nil
		},
	},
	{
		names: "parseImageReference image", parameters: texts("reference"), result: imageType,
		doc: "The parts of a reference such as `ghcr.io/team/app:1.2`. It fails on a text that is none.",
		call: func(args arguments) (any, error) {
			reference, err := name.ParseReference(args.text(0))
			return opaque[name.Reference]{imageType, reference}, err
		},
	},
	imagePart("registry", "Its host, which is `index.docker.io` if none is written.",
		func(r name.Reference) string { return r.Context().RegistryStr() }),
	imagePart("repository", "Its path in the registry. That of `nginx` is `library/nginx`.",
		func(r name.Reference) string { return r.Context().RepositoryStr() }),
	imagePart("identifier", "Its digest if it has one, and else its tag.", name.Reference.Identifier),
	imagePart("tag", "Its tag, which is `latest` if none is written, and empty if it has a digest.", identifierOf[name.Tag]),
	imagePart("digest", "Its digest, as in `sha256:…`, or an empty text.", identifierOf[name.Digest]),
	{
		names: "containsDigest", receiver: imageType, result: cel.BoolType, doc: "Whether it has a digest.",
		call: func(args arguments) (any, error) {
			return identifierOf[name.Digest](held[name.Reference](args[0])) != "", nil
		},
	},
}

func imagePart(method, doc string, part func(name.Reference) string) function {
	return function{
		names: method, receiver: imageType, result: cel.StringType, doc: doc,
		call: func(args arguments) (any, error) { return part(held[name.Reference](args[0])), nil },
	}
}

// identifierOf is empty for a reference of the other sort.
func identifierOf[Sort name.Reference](r name.Reference) string {
	if _, is := r.(Sort); is {
		return r.Identifier()
	}
	return ""
}
