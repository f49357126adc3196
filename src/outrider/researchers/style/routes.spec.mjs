// Written by Outrider. Start the app, and run this with `npx playwright test`; APP_URL says where the app answers.
import { expect, test } from "@playwright/test";

const { url, routes, findings } = FACTS;
const open = async (page, route) => {
  const response = await page.goto(`${(process.env.APP_URL ?? url).replace(/\/$/, "")}/${route.replace(/^\//, "")}`);
  expect(response.ok()).toBe(true);
  await page.waitForLoadState("networkidle", { timeout: 5000 }).catch(() => {});
};

for (const route of new Set(routes)) {
  test(`${route} looks as it did`, async ({ page }) => {
    await open(page, route);
    await expect(page).toHaveScreenshot({ fullPage: true, maxDiffPixelRatio: 0.05 });
  });
}

for (const { id, route, probe } of findings.filter((finding) => finding.probe.must_go)) {
  test(`${route} has no ${probe.kind} ${probe.value} (finding ${id})`, async ({ page }) => {
    await open(page, route);
    const elements = await page.evaluateHandle(find, probe);
    expect(await elements.evaluate((found) => found.length)).toBe(0);
  });
}
