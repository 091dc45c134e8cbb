# Generated from src/types by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: subscriptions.operators.coreos.com
spec:
  group: operators.coreos.com
  scope: Namespaced
  names:
    kind: Subscription
    listKind: SubscriptionList
    plural: subscriptions
    singular: subscription
    shortNames:
      - sub
      - subs
    categories:
      - olm
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - name
                - source
                - sourceNamespace
              description: An operator to install in this namespace and keep up to date.
              properties:
                name:
                  type: string
                  description: The package to install.
                source:
                  type: string
                  description: The CatalogSource that offers the package.
                sourceNamespace:
                  type: string
                  description: 'The CatalogSource''s namespace: this one, or the global catalog namespace.'
                channel:
                  description: The channel to follow. Defaults to the package's default channel.
                  type: string
                startingCSV:
                  description: The entry to install first. Upgrades still follow it.
                  type: string
                installPlanApproval:
                  description: '`Manual` makes every install and upgrade wait for approval.'
                  type: string
                config:
                  description: Changes to the operator's Deployments.
                  type: object
                  properties:
                    env:
                      type: array
                      description: Replaces variables of the same name, and adds the rest.
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    envFrom:
                      type: array
                      description: Added to each container.
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    volumes:
                      type: array
                      description: Replaces volumes of the same name, and adds the rest.
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    volumeMounts:
                      type: array
                      description: Replaces mounts of the same name, and adds the rest.
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    tolerations:
                      type: array
                      description: Added to each pod.
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    resources:
                      type: object
                      description: Replaces each container's resources.
                      x-kubernetes-preserve-unknown-fields: true
                    nodeSelector:
                      type: object
                      description: Replaces each pod's node selector.
                      additionalProperties:
                        type: string
                    affinity:
                      type: object
                      description: Replaces the kinds of affinity that it names. An empty value erases.
                      x-kubernetes-preserve-unknown-fields: true
                    annotations:
                      type: object
                      description: Added to each Deployment and its pods. The bundle's own keys win.
                      additionalProperties:
                        type: string
                    selector:
                      type: object
                      description: Has no effect.
                      properties:
                        matchLabels:
                          type: object
                          additionalProperties:
                            type: string
                        matchExpressions:
                          type: array
                          items:
                            type: object
                            required:
                              - key
                              - operator
                            properties:
                              key:
                                type: string
                              operator:
                                type: string
                              values:
                                type: array
                                items:
                                  type: string
            status:
              type: object
              required:
                - lastUpdated
              properties:
                state:
                  description: '`UpgradePending` while a plan is open, then `AtLatestKnown`.'
                  type: string
                reason:
                  type: string
                currentCSV:
                  description: The version that the Subscription is moving to, or is at.
                  type: string
                installedCSV:
                  description: The newest ClusterServiceVersion that exists for it.
                  type: string
                installPlanRef:
                  type: object
                  properties:
                    apiVersion:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    uid:
                      type: string
                    resourceVersion:
                      type: string
                    fieldPath:
                      type: string
                installplan:
                  type: object
                  required:
                    - apiVersion
                    - kind
                    - name
                    - uuid
                  properties:
                    apiVersion:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                    uuid:
                      type: string
                installPlanGeneration:
                  type: integer
                catalogHealth:
                  type: array
                  items:
                    type: object
                    required:
                      - catalogSourceRef
                      - healthy
                      - lastUpdated
                    properties:
                      catalogSourceRef:
                        type: object
                        properties:
                          apiVersion:
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                          namespace:
                            type: string
                          uid:
                            type: string
                          resourceVersion:
                            type: string
                          fieldPath:
                            type: string
                      healthy:
                        type: boolean
                      lastUpdated:
                        type: string
                        format: date-time
                conditions:
                  description: A condition is true when something is wrong or unfinished.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                      lastHeartbeatTime:
                        type: string
                        format: date-time
                lastUpdated:
                  type: string
                  format: date-time
      subresources:
        status: {}
      additionalPrinterColumns:
        - type: string
          name: Package
          jsonPath: .spec.name
        - type: string
          name: Source
          jsonPath: .spec.source
        - type: string
          name: Channel
          jsonPath: .spec.channel
