# Which files of a folder Fleet deploys. Each of `maps` is a file with a ConfigMap of that name. `first` is part of the first object.
cases:
  - name: hidden files, overlays, bundles and charts
    maps: [a.yaml, .b.yaml, .c/a.yaml, overlays/x/a.yaml, d/overlays/a.yaml, e/f/a.yaml, g/templates/a.yaml]
    files: {e/fleet.yml: "", g/Chart.yaml: "name: g"}
    deployed: [a.yaml, d/overlays/a.yaml]
    notes: ["run drift on each: e", does not deploy the chart in g/]
  - name: a folder of bundles
    files: {a/fleet.yaml: "", a/chart/Chart.yaml: "", a/b/fleet.yaml: "", c/fleet.yaml: "", d/fleet.yaml: "", e/fleet.yaml: "",
            f/fleet.yaml: ""}
    error: "no Kubernetes object; these folders are bundles of their own, so run drift on each: a, a/b, c, d, e and 1 more"
  - name: a fault at the root of a repository
    files: {a/fleet.yaml: "", x/y/c.yaml: &map "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}", z/y/c.yaml: *map}
    error: "or at x/y/c.yaml:1. This folder has no fleet.yaml: did you mean one of the bundles in it? a"
  - name: a test file is sent like any object
    maps: [a.yaml]
    files: {a.test.yaml: &test "{apiVersion: preadmit/v1, kind: AdmissionTest, cases: []}"}
    error: "a.test.yaml:1:1: no API serves this AdmissionTest"
  - {name: unless it is ignored, maps: [a.yaml], files: {a.test.yaml: *test, .fleetignore: "*.test.yaml"}, deployed: [a.yaml]}
  - name: so is a kustomization in a subfolder
    maps: [x/a.yaml]
    files: {x/kustomization.yaml: "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization, resources: [a.yaml]}"}
    error: name its folder in `kustomize.dir`
  - name: one with no kind is dropped, and its patch is an object
    maps: [x/patch.yaml]
    files: {x/kustomization.yaml: "patches: [{path: patch.yaml}]"}
    deployed: [x/patch.yaml]
  - name: hooks are named, but for tests
    maps: [a.yaml]
    files:
      b.yaml: "{apiVersion: v1, kind: Secret, metadata: {name: b, annotations: {helm.sh/hook: pre-install}}}"
      c.yaml: "{apiVersion: v1, kind: Secret, metadata: {name: c, annotations: {helm.sh/hook: test}}}"
    deployed: [a.yaml]
    notes: ["whether they are admitted: Secret b"]
  - name: a pattern is for a base name at any depth
    maps: [a.yaml, draft-1.yaml, x/draft-2.yaml, draft-3/a.yaml, "#b.yaml", " c.yaml"]
    files: {.fleetignore: "#b.yaml\r\n\r\ndraft-*  \r\n c.yaml\n"}
    deployed: ["#b.yaml", a.yaml]
  - name: a folder's name with a star is exact
    maps: [old/a.yaml, x/old/y/a.yaml, older/a.yaml, new/a.yaml]
    files: {.fleetignore: "old/*\nne?/*"}
    deployed: [new/a.yaml, older/a.yaml]
  - name: git's spellings match nothing
    maps: [a/a.yaml, b.yaml, c/c.yaml, d.yaml]
    files: {.fleetignore: "a/\n/b.yaml\nc/c.yaml\nd.yaml\n!d.yaml"}
    deployed: [a/a.yaml, b.yaml, c/c.yaml]
    notes: ["`a/` at .fleetignore:1 hides nothing", hides nothing, hides nothing, "`!d.yaml` at .fleetignore:5 brings nothing back"]
  - name: each folder's file counts from there down
    maps: [a.yaml, x/a.yaml, x/y/a.yaml, x/b.yaml, z/a.yaml]
    files: {x/.fleetignore: "a.yaml\nx"}
    deployed: [a.yaml, x/b.yaml, z/a.yaml]
  - name: an ignored Chart.yaml makes no chart
    maps: [a.yaml, x/a.yaml]
    files: {.fleetignore: Chart.yaml, Chart.yaml: "name: a", x/Chart.yaml: "name: x"}
    deployed: [a.yaml, x/a.yaml]
  - {name: a bad pattern, maps: [a.yaml], files: {.fleetignore: "ok\n[a"}, error: ".fleetignore:2:1: Fleet cannot read the bundle"}

  - name: a document with no kind takes its file along
    maps: [a.yaml]
    files: {values.yaml: "replicas: 2", b.yaml: "{apiVersion: v1, kind: Secret, metadata: {name: b}}\n---\nnote: x"}
    deployed: [a.yaml]
    notes: ["the whole of b.yaml, since its document on line 3 has no `kind`"]
  - name: one with no apiVersion goes alone, and an empty one does no harm
    files: {b.yaml: "{kind: Secret, metadata: {name: a}}\n---\n{}\n---\n# a\n---\n{apiVersion: v1, kind: Secret, metadata: {name: b}}"}
    deployed: [b]
    notes: [drops the Secret at b/b.yaml:1]
  - {name: a list fails the bundle, maps: [a.yaml], files: {b.json: "[1]"}, error: "b.json:1:1: this document is not a map"}
  - {name: and so does broken YAML, maps: [a.yaml], files: {b.yaml: "a: ["}, error: so Fleet cannot deploy the bundle}

  - name: Helm renders the top templates folder
    files: {templates/a.yaml: &quoting "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {text: '{{ .Text }}'}}"}
    error: Fleet has Helm render
  - {name: and no other, files: {alerts/templates/a.yaml: *quoting}, deployed: [a]}
  - {name: and not its helpers, maps: [templates/a.yaml, templates/_b.yaml], deployed: [templates/a.yaml]}

  - name: overlays replace and add, the bundle's before the target's
    maps: [a.yaml, b.yaml, overlays/x/a.yaml, overlays/x/b.yaml, overlays/y/b.yaml, overlays/y/c/c.yaml, overlays/z/d.yaml]
    files: {fleet.yaml: "{yaml: {overlays: [x]}, targetCustomizations: [{name: t, yaml: {overlays: [\"y\", w]}}]}"}
    target: t
    deployed: [overlays/x/a.yaml, overlays/y/b.yaml, overlays/y/c/c.yaml]
    notes: [the overlay w does nothing]
  - name: a patch is strategic, and keeps the first document alone
    files:
      fleet.yaml: &overlay "yaml: {overlays: [x]}"
      a.yaml: "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: c, image: i}]}}\n---\n{apiVersion: v1, kind: Secret, metadata: {name: b}}"
      overlays/x/a_patch.yaml: "spec: {containers: [{name: c, args: [v]}]}"
    deployed: [a]
    first: {spec: {containers: [{image: i, args: [v]}]}}
    notes: [keeps only the first document of a.yaml]
  - name: but not for a custom kind
    files:
      fleet.yaml: *overlay
      a.yaml: "{apiVersion: a.io/v1, kind: W, metadata: {name: a}, spec: {l: [{name: c, image: i}]}}"
      overlays/x/a_patch.yaml: "spec: {l: [{name: c}]}"
    deployed: [a]
    first: {spec: {l: [{image: null}]}}
  - {name: a list is a JSON patch, maps: [a.yaml], files: {fleet.yaml: *overlay, overlays/x/a_patch.yaml: "[{op: add, path: /metadata/name, value: b}]"}, deployed: [b]}
  - {name: which may fail, maps: [a.yaml], files: {fleet.yaml: *overlay, overlays/x/a_patch.yaml: "[{op: remove, path: /data}]"}, error: "a_patch.yaml:1:1: cannot patch a.yaml"}
  - {name: a patch of nothing, maps: [a.yaml], files: {fleet.yaml: *overlay, overlays/x/b_patch.yaml: "{}"}, error: the bundle has no b.yaml}
