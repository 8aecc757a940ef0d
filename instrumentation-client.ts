// Zod would try `eval`, which the content security policy reports. Importing Zod to say so would add it to every page.
Object.assign(globalThis, { __zod_globalConfig: { jitless: true } })
