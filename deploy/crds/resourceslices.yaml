# Generated from src/types by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourceslices.eno.azure.io
spec:
  group: eno.azure.io
  scope: Namespaced
  names:
    kind: ResourceSlice
    listKind: ResourceSliceList
    plural: resourceslices
    singular: resourceslice
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                resources:
                  type: array
                  items:
                    type: object
                    properties:
                      manifest:
                        type: string
                        description: One object, as JSON.
                      deleted:
                        type: boolean
                        description: 'Makes the entry a tombstone: its object is to be deleted.'
                synthesisUUID:
                  type: string
                  description: On a head that has parts, a digest of their names.
            status:
              type: object
              properties:
                resources:
                  type: array
                  description: The state of each entry of spec.resources, by position.
                  items:
                    type: object
                    properties:
                      reconciled:
                        type: boolean
                        description: The cluster holds what the entry asks for.
                      ready:
                        type: string
                        format: date-time
                        description: When the object became ready.
                      deleted:
                        type: boolean
                        description: The object is gone, or is not being managed.
                      reconciliationError:
                        type: string
                        description: Why the entry is not reconciled.
                observedGeneration:
                  type: integer
                conditions:
                  type: array
                  description: 'On a head: Ready and Syncing, for its whole set.'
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
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
      subresources:
        status: {}
      additionalPrinterColumns:
        - type: string
          name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - type: string
          name: Syncing
          jsonPath: .status.conditions[?(@.type=="Syncing")].status
        - type: string
          name: Reason
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - type: string
          name: Message
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
        - type: date
          name: Age
          jsonPath: .metadata.creationTimestamp
