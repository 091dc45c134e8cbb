#!/bin/sh
# Takes Weir's finalizers, and no others, off every object. Run it only after Weir has been removed.
set -eu

each_finalizer='{{range .items}}{{$object := .metadata}}{{range $index, $finalizer := .metadata.finalizers}}
{{- $index}} {{$finalizer}} {{$object.namespace}} {{$object.name}}{{"\n"}}{{end}}{{end}}'

for kind in resourceslices.eno.azure.io subscriptions.operators.coreos.com clusterserviceversions.operators.coreos.com; do
  installed=$(kubectl get crd "$kind" --ignore-not-found -o name)
  [ -n "$installed" ] || continue
  finalizers=$(kubectl get "$kind" --all-namespaces -o go-template="$each_finalizer")
  # From the end of each list, so that one removal does not move the next.
  echo "$finalizers" | grep '^[0-9]* weir\.dev/' | sort -rn | while read -r index finalizer namespace name; do
    at="\"path\": \"/metadata/finalizers/$index\""
    kubectl patch "$kind" "$name" --namespace "$namespace" --type json \
      --patch "[{\"op\": \"test\", $at, \"value\": \"$finalizer\"}, {\"op\": \"remove\", $at}]"
  done
done
