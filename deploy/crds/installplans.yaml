# Generated from src/types by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: installplans.operators.coreos.com
spec:
  group: operators.coreos.com
  scope: Namespaced
  names:
    kind: InstallPlan
    listKind: InstallPlanList
    plural: installplans
    singular: installplan
    shortNames:
      - ip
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
                - clusterServiceVersionNames
                - approval
                - approved
              description: 'One step of a Subscription: its first install, or one upgrade.'
              properties:
                clusterServiceVersionNames:
                  type: array
                  description: What the plan installs.
                  items:
                    type: string
                approval:
                  type: string
                  description: '`Automatic` or `Manual`.'
                approved:
                  type: boolean
                  description: Set this to true to let a Manual plan go ahead.
                generation:
                  description: 'The plan''s place in order: a later plan has a higher number.'
                  type: integer
                source:
                  type: string
                sourceNamespace:
                  type: string
            status:
              type: object
              required:
                - phase
                - catalogSources
              properties:
                phase:
                  type: string
                  description: '`RequiresApproval`, `Installing`, `Complete` or `Failed`.'
                message:
                  type: string
                catalogSources:
                  type: array
                  items:
                    type: string
                startTime:
                  type: string
                  format: date-time
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                      lastUpdateTime:
                        type: string
                        format: date-time
                plan:
                  type: array
                  items:
                    type: object
                    required:
                      - resolving
                      - status
                      - resource
                    properties:
                      resolving:
                        type: string
                      optional:
                        type: boolean
                      status:
                        type: string
                        description: What the plan will do to the object, or has done.
                      resource:
                        type: object
                        required:
                          - group
                          - version
                          - kind
                          - name
                          - sourceName
                          - sourceNamespace
                        properties:
                          group:
                            type: string
                          version:
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                          sourceName:
                            type: string
                          sourceNamespace:
                            type: string
                          manifest:
                            type: string
                bundleLookups:
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                attenuatedServiceAccountRef:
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
      subresources:
        status: {}
      additionalPrinterColumns:
        - type: string
          name: CSV
          jsonPath: .spec.clusterServiceVersionNames[0]
        - type: string
          name: Approval
          jsonPath: .spec.approval
        - type: boolean
          name: Approved
          jsonPath: .spec.approved
