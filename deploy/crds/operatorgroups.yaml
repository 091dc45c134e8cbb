# Generated from src/types by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: operatorgroups.operators.coreos.com
spec:
  group: operators.coreos.com
  scope: Namespaced
  names:
    kind: OperatorGroup
    listKind: OperatorGroupList
    plural: operatorgroups
    singular: operatorgroup
    shortNames:
      - og
    categories:
      - olm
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
              description: What the operators of this namespace watch, and with whose rights they are installed.
              type: object
              properties:
                targetNamespaces:
                  type: array
                  description: The namespaces to watch. With neither this nor a selector, all are watched.
                  items:
                    type: string
                selector:
                  type: object
                  description: Picks the namespaces to watch, when `targetNamespaces` is empty.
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
                serviceAccountName:
                  type: string
                  description: Installs in this namespace are limited to this account's rights.
                staticProvidedAPIs:
                  type: boolean
                  description: Has no effect.
                upgradeStrategy:
                  type: string
                  description: 'Has no effect: a failed upgrade can always move on to a later one.'
            status:
              type: object
              required:
                - lastUpdated
              properties:
                namespaces:
                  description: The namespaces watched. One empty string stands for all.
                  type: array
                  items:
                    type: string
                serviceAccountRef:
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
                conditions:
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
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                lastUpdated:
                  type: string
                  format: date-time
      subresources:
        status: {}
