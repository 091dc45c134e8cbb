export * from 'rxjs/operators';
