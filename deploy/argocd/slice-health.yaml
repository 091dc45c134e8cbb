# Teaches Argo CD the health of a set of slices. It knows Subscriptions already.
#   kubectl -n argocd patch configmap argocd-cm --patch-file deploy/argocd/slice-health.yaml
data:
  resource.customizations.health.eno.azure.io_ResourceSlice: |
    local annotations = obj.metadata.annotations or {}
    local generation = obj.metadata.generation
    if annotations["weir.dev/part-of"] ~= nil then
      return { status = "Healthy", message = "Its head, " .. annotations["weir.dev/part-of"] .. ", speaks for the set" }
    end

    local healthOf = { Ready = "Healthy", Paused = "Suspended", Failed = "Degraded", ClusterSilent = "Degraded" }
    local status = obj.status or {}
    if status.observedGeneration == generation then
      for _, condition in ipairs(status.conditions or {}) do
        if condition.type == "Ready" then
          return { status = healthOf[condition.reason] or "Progressing", message = condition.message }
        end
      end
    end

    -- Eno's own CRD prunes conditions, which leaves this annotation.
    if tonumber(annotations["weir.dev/ready-generation"] or "") == generation then
      return { status = "Healthy", message = "Ready" }
    end
    return { status = "Progressing", message = "This generation is not ready yet" }
