package authconfig

import (
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	config "k8s.io/apiserver/pkg/apis/apiserver"
	"k8s.io/apiserver/pkg/apis/apiserver/install"
	configv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	"k8s.io/apiserver/pkg/apis/apiserver/validation"
	"k8s.io/kubernetes/pkg/kubeapiserver/authorizer/modes"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

var scheme = sync.OnceValue(func() *runtime.Scheme {
	s := runtime.NewScheme()
	install.Install(s)
	return s
})

// decode reads a file as the server does, with its defaults. Its own version may be wrong, or be left to a template.
func decode(value map[string]any, into runtime.Object) field.ErrorList {
	value["apiVersion"] = configv1.SchemeGroupVersion.String()
	data, err := json.Marshal(value)
	if err == nil {
		err = runtime.DecodeInto(serializer.NewCodecFactory(scheme(), serializer.EnableStrict).UniversalDecoder(), data, into)
	}
	if err != nil {
		return field.ErrorList{field.Invalid(field.NewPath("kind"), nil, err.Error())}
	}
	return nil
}

func validateAuthentication(r *policy.Review, value map[string]any) field.ErrorList {
	var file config.AuthenticationConfiguration
	if errs := decode(value, &file); errs != nil {
		return errs
	}
	// The issuers of service accounts, which are also refused, are in a flag.
	errs := validation.ValidateAuthenticationConfiguration(parser{}, &file, nil)
	return slices.DeleteFunc(errs, func(err *field.Error) bool {
		if strings.HasSuffix(err.Detail, "reserved for Kubernetes use") {
			key := r.Doc.Root.Nearest(fieldpath.Parse(value, err.Field)...)
			r.ReportOn(release.ReservedExtraKeys.Newer(),
				diag.New(diag.InvalidDocument, key.Head(), "the server refuses this key: %s; use a domain of your own", err.Detail))
			return true
		}
		return dependsOnTemplate(r, err)
	})
}

// dependsOnTemplate reports whether an error is about two fields, of which a template may write either, or another.
func dependsOnTemplate(r *policy.Review, err *field.Error) bool {
	return r.Doc.Partial && (strings.Contains(err.Detail, " when ") || strings.Contains(err.Detail, "for multiple audiences"))
}

func validateAuthorization(r *policy.Review, value map[string]any) field.ErrorList {
	errs := takeBadDurations(value)
	var file config.AuthorizationConfiguration
	if errs := decode(value, &file); errs != nil {
		return errs
	}
	for i, authorizer := range file.Authorizers {
		if authorizer.Webhook != nil {
			keepOffDisk(&authorizer.Webhook.ConnectionInfo)
		}
		if mode := string(authorizer.Type); hasFixedName(mode) && authorizer.Name != "" {
			file.Authorizers[i].Name = strings.ToLower(mode) // checkName says all about another.
		}
	}
	errs = append(errs, validation.ValidateAuthorizationConfiguration(
		parser{}, nil, &file, sets.New(modes.AuthorizationModeChoices...), sets.New(modes.ModeWebhook))...)
	for _, err := range errs {
		// The server's paths leave out the step into the webhook.
		if authorizer, rest, ok := strings.Cut(err.Field, "]."); ok && !slices.Contains([]string{"type", "name", "webhook"}, rest) {
			err.Field = authorizer + "].webhook." + rest
		}
		err.Detail = adviceFor(err, r.Doc.Root.Nearest(fieldpath.Parse(value, err.Field)...))
	}
	return slices.DeleteFunc(errs, func(err *field.Error) bool { return dependsOnTemplate(r, err) })
}

// adviceFor gives the detail of an error about an authorizer, without a remedy that the server would refuse next.
func adviceFor(err *field.Error, nearest *source.Node) string {
	switch mode := nearest.Get("type").Str(); {
	case err.Type == field.ErrorTypeNotSupported && strings.HasSuffix(err.Field, ".connectionInfo.type"):
		return strconv.Quote(config.AuthorizationWebhookConnectionInfoTypeKubeConfigFile)
	case strings.HasSuffix(err.Field, ".name") && hasFixedName(mode):
		return "it must be `" + strings.ToLower(mode) + "`"
	}
	return strings.Replace(err.Detail, "required if match conditions are specified", "there are match conditions", 1)
}

// keepOffDisk stops the validation from looking for a file, which is on the server's disk and not on this one.
func keepOffDisk(connection *config.WebhookConnectionInfo) {
	switch file := connection.KubeConfigFile; {
	case connection.Type != config.AuthorizationWebhookConnectionInfoTypeKubeConfigFile || file == nil || *file == "":
	case path.IsAbs(*file):
		*connection = config.WebhookConnectionInfo{Type: config.AuthorizationWebhookConnectionInfoTypeInCluster}
	default:
		*file = "relative" // Windows has absolute paths that the server does not.
	}
}

// takeBadDurations removes those at which the decoder would stop without naming a place.
func takeBadDurations(value map[string]any) (errs field.ErrorList) {
	authorizers, _ := value["authorizers"].([]any)
	for i, item := range authorizers {
		authorizer, _ := item.(map[string]any)
		webhook, _ := authorizer["webhook"].(map[string]any)
		for _, name := range []string{"timeout", "authorizedTTL", "unauthorizedTTL"} {
			text, _ := webhook[name].(string)
			if _, err := time.ParseDuration(text); err != nil && webhook[name] != nil {
				at := field.NewPath("authorizers").Index(i).Child(name)
				errs = append(errs, field.Invalid(at, text, "must be a duration with its unit, such as `3s` or `5m`"))
				delete(webhook, name)
			}
		}
	}
	return errs
}
