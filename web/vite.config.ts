import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

export default defineConfig({
  plugins: [react()],
  build: {
    chunkSizeWarningLimit: 1000,
    license: { fileName: "licenses.txt" },
    modulePreload: { polyfill: false },
    rolldownOptions: {
      output: { postBanner: "/*! The licences of the libraries in here: /licenses.txt */" },
    },
    reportCompressedSize: false,
  },
  test: { include: ["src/**/*.test.ts"] },
});
